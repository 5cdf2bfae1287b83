# conda env create -f environment.yml && conda activate oddsmith && snakemake --cores 8
name: oddsmith
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      # Snakemake is not on conda-forge, and this way the versions are those of `make run`.
      - --constraint constraints.txt
      - --editable .[dev]
