# These rules make each file in results/NAME a target. The stage behind the receipt has already
# written it, and `update` keeps Snakemake from deleting it. The receipt's path holds the plan,
# so the rules that read the file run again even if it was copied in with an old time.


rule confirm_tables:
    input:
        lambda wildcards: _oddsmith.receipt_for(wildcards.name, "tables"),
    output:
        [
            update(report(f"results/{{name}}/{file}", category="{name}", subcategory="Tables"))
            for file in _oddsmith.TABLE_FILES
            if not file.endswith(".parquet")
        ],
        [
            update(f"results/{{name}}/{file}")
            for file in _oddsmith.TABLE_FILES
            if file.endswith(".parquet")
        ],
        update("results/{name}/experiment.json"),
    log:
        "results/.work/logs/confirm/{name}/tables.log",
    wildcard_constraints:
        name=_oddsmith.name_pattern,
    priority: 2
    localrule: True
    run:
        _oddsmith.jobs.confirm(output, log[0])


rule confirm_extra_table:
    input:
        lambda wildcards: _oddsmith.receipt_for(wildcards.name, "tables"),
    output:
        update(report("results/{name}/{file}", category="{name}", subcategory="Tables")),
    log:
        "results/.work/logs/confirm/{name}/{file}.log",
    wildcard_constraints:
        name=_oddsmith.name_pattern,
        file=_oddsmith.EXTRA_PATTERN,
    localrule: True
    run:
        _oddsmith.jobs.confirm(output, log[0])


rule confirm_report:
    input:
        lambda wildcards: _oddsmith.receipt_for(wildcards.name, "figures"),
    output:
        update(report("results/{name}/report.html", category="{name}", subcategory="Report")),
        update("results/{name}/headlines.json"),
    log:
        "results/.work/logs/confirm/{name}/report.log",
    wildcard_constraints:
        name=_oddsmith.name_pattern,
    priority: 2
    localrule: True
    run:
        _oddsmith.jobs.confirm(output, log[0])


rule confirm_file:
    input:
        lambda wildcards: _oddsmith.receipt_for(wildcards.name, wildcards.folder),
    output:
        update("results/{name}/{folder}/{file}"),
    log:
        "results/.work/logs/confirm/{name}/{folder}/{file}.log",
    wildcard_constraints:
        name=_oddsmith.name_pattern,
        folder="tables|figures",
        file="[^/]+",
    localrule: True
    run:
        _oddsmith.jobs.confirm(output, log[0])


rule confirm_folder:
    input:
        lambda wildcards: _oddsmith.receipt_for(wildcards.name, wildcards.folder),
    output:
        update(
            report(
                directory("results/{name}/{folder}"),
                patterns=["{file}.csv", "{file}.svg"],
                category="{name}",
                subcategory=lambda wildcards: wildcards.folder.capitalize(),
            )
        ),
    log:
        "results/.work/logs/confirm/{name}/{folder}-folder.log",
    wildcard_constraints:
        name=_oddsmith.name_pattern,
        folder="tables|figures",
    localrule: True
    run:
        _oddsmith.jobs.confirm(output, log[0])
