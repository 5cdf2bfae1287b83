"""Puts an experiment together from the keys in force, ready to be checked."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from oddsmith.caching import cached_property
from oddsmith.errors import InputError, Place, Problems
from oddsmith.experiment.data import table_of_sheet
from oddsmith.experiment.field_params import field_value, record_of
from oddsmith.experiment.fields import Choices
from oddsmith.experiment.inheritance import Merged
from oddsmith.experiment.model import Experiment, VariantSet
from oddsmith.experiment.points import baseline_of, points_of
from oddsmith.experiment.schema import Config, ExperimentFile, Sampling
from oddsmith.experiment.variants import WrittenSet, picked, settled_sets
from oddsmith.frontend.effects import nodes_in
from oddsmith.frontend.game import BLOCKS, RULES, GameText
from oddsmith.frontend.own_names import unreserved
from oddsmith.frontend.syntax import normal_name, parse_block, parse_expression
from oddsmith.ir.nodes import Point
from oddsmith.ir.types import NOTHING, Value, labels_in, show
from oddsmith.limits import Limits
from oddsmith.questions.objective import AIMS

_BUILT_IN = {"turn", "turns", "true", "false", "pi"}


class Draft:
    def __init__(self, merged: Merged, config: Config) -> None:
        values = {key: getattr(config, key) for key in Sampling.model_fields} | merged.values
        self.merged, self.config = merged, config
        self.limits = Limits(**config.limits)
        self.keys = keys = ExperimentFile.model_construct(**values)
        rules = {name: values[name] for name in RULES if name in values}
        objective = {aim: values[aim] for aim in AIMS if aim in values}
        self.text = GameText(rules, keys.questions, keys.formulas, objective=objective)
        self.defaults = {name: choices.values[0] for name, choices in keys.params.items()}
        for name, value in [*self.defaults.items()]:
            if value == "None" and self._has_none:
                self.defaults[name] = NOTHING
            elif value is NOTHING and not record_of(name) and name not in self.free_names:
                del self.defaults[name]  # It counts as left out.
        self.data = self._data()
        self.defaults |= self.data
        self.words = self._words(r"\w+")
        self.words |= set(map(unreserved, self.words))
        self._add_fields()
        self.sets = settled_sets(keys.variants, self.defaults, self.words, self.tested, self.limits)
        self._add_varied()
        for name, _, place in self.changes:
            if name in self.data:
                raise InputError(
                    f"{name!r} is data, which is the same at every point. To run each row of its "
                    "sheet, name the sheet under 'variants', or sweep a param that picks a row.",
                    place,
                )

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        text, nodes = self.text, list[ast.AST]()
        for key, code in (*text.rules.items(), *(("", code) for code in text.questions.values())):
            if key in BLOCKS:
                nodes += nodes_in(parse_block(code, self.limits))
            else:
                nodes += ast.walk(parse_expression(code, self.limits))
        return nodes

    @cached_property
    def _has_none(self) -> bool:
        """Whether the code has Python's None. In version 1 it could not, and None was a label."""
        return any(isinstance(node, ast.Constant) and node.value is None for node in self._nodes)

    @cached_property
    def free_names(self) -> set[str]:
        """Those that the code reads and never assigns, which only a param can give a value."""
        text, nodes = self.text, self._nodes
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        in_notation = self._words(r"\{(\w+)\}")
        return (
            ({unreserved(name.id) for name in names if name.id not in bound} | in_notation)
            - bound
            - _BUILT_IN
            - {*text.questions}
        )

    @cached_property
    def tested(self) -> set[str]:
        """The names and fields that the code seems to test, so that a blank cell is expected."""
        if "None" in self._words(r"\w+"):
            return self._words(r"\w+")
        return self._words(r"""(?m)(\w+)["'\])]*\s*(?:(?:or|and|else|in|not)\b|[=!]=|:\s*$)""")

    def _add_fields(self) -> None:
        """Makes a param of each field that is varied, such as `troll.hp`."""
        keys = self.keys
        varied = {name: choices.place for grid in keys.sweep for name, choices in grid.items()}
        varied |= {
            find.param: find.place or self.merged.places["find"] for find in keys.find.values()
        }
        for one in keys.variants:
            varied |= one.params if isinstance(one, WrittenSet) else {}
        for name, place in ({n: c.place for n, c in keys.params.items()} | varied).items():
            if (record := record_of(name)) is None:
                continue
            if record in varied or record in self.data or record not in self.defaults:
                raise InputError(
                    f"{name[:60]!r} needs {record[:60]!r} to be in 'params', and not to vary as a "
                    "whole. Put it there, or make a param of the field and read that in the rules.",
                    place,
                )
            self.defaults.setdefault(name, field_value(self.defaults, name, place))

    def _add_varied(self) -> None:
        """A param that only a sweep or a find gives has its first value as the baseline."""
        given = {*self.defaults, *(name for one in self.sets for name in (one.column, *one.params))}
        firsts = [entry for grid in self.keys.sweep for entry in grid.items()]
        place = self.merged.places.get("find", Place(""))
        firsts += [(find.param, Choices([find.low], place)) for find in self.keys.find.values()]
        for name, choices in firsts:
            if name not in given and name not in self.defaults and name in self.free_names:
                self.defaults[name] = choices.values[0]
                params = self.merged.values.get("params", {}) | {name: choices}
                self.merged = replace(self.merged, values=self.merged.values | {"params": params})

    def _data(self) -> Point:
        problems, tables = Problems(), {}
        fields = self._words(r"(?:\.\s*|[\"'])(\w+)")
        for written, sheet in self.keys.data.items():
            with problems.gather():
                if (name := normal_name(written)) in self.defaults:
                    message = f"{name!r} is in both 'params' and 'data'. Rename one."
                    raise InputError(message, self.keys.params[name].place)
                tables[name] = table_of_sheet(sheet, fields, self.tested, self.limits)
        problems.raise_any()
        return tables

    def _words(self, pattern: str) -> set[str]:
        """What the pattern finds in the code, outside comments, and in the labels of params."""
        codes = (self.text.rules, self.text.questions, self.text.formulas)
        texts = [re.sub(r"(?m)#[^\n\"']*$", "", c.text) for part in codes for c in part.values()]
        texts += [f"'{label}'" for label in self.merged.labels]
        return set(re.findall(pattern, normal_name("\n".join(texts))))

    @property
    def places(self) -> dict[str, Place]:
        """As `checks.Places`."""
        places = dict(self.merged.places)
        places |= {f"params.{name}": places["data"] for name in self.data}
        for one in self.sets:
            places |= {f"params.{name}": place for name, place in one.params.items()}
            places[f"params.{one.column}"] = one.place
        for section, grids in (("params", [self.keys.params]), ("sweep", self.keys.sweep)):
            places |= {f"{section}.{n}": c.place for grid in grids for n, c in grid.items()}
        for one in self.sets:
            places |= {f"sweep.{name}": place for name, place in one.params.items()}
        return places

    @cached_property
    def changes(self) -> list[tuple[str, Value, Place]]:
        """Each value that the variants or the sweep give in place of the one in `params`."""
        variants = (given for one in self.sets for given in one.variants.values())
        return [
            (name, value, choices.place)
            for grid in (*variants, *self.keys.sweep)
            for name, choices in grid.items()
            for value in choices.values
            if value != self.defaults.get(name)
        ]

    @property
    def labels(self) -> set[str]:
        """Those in any value of any param."""
        values = (*self.defaults.values(), *(value for _, value, _ in self.changes))
        return self.merged.labels | labels_in(values)

    @property
    def sweep_order(self) -> dict[str, tuple[str, ...]]:
        written: dict[str, list[Value]] = {}
        for grid in self.keys.sweep:
            for name, choices in grid.items():
                written.setdefault(name, []).extend(choices.values)
        return {
            name: tuple(dict.fromkeys(map(show, values)))
            for name, values in written.items()
            if not all(isinstance(value, int | Fraction) for value in values)
        }

    def experiment(
        self, name: str, file: str, picks: Mapping[str, list[str]], problems: Problems
    ) -> Experiment:
        """`picks` names the variants to keep, by column."""
        keys, sets, defaults = self.keys, picked(self.sets, picks), self.defaults
        place = self.merged.places.get("sweep")
        return Experiment(
            name=name,
            file=file,
            title=keys.title or name,
            description=keys.description,
            text=self.text,
            param_types={},
            baseline=baseline_of(defaults, sets),
            points=tuple(points_of(defaults, sets, keys.sweep, self.limits, place, problems)),
            seeds=keys.seeds,
            trials=keys.trials,
            keep_walks=keys.keep_walks,
            rng=keys.rng,
            exact=keys.exact,
            confidence=self.config.confidence,
            shard_trials=self.config.shard_trials,
            limits=self.limits,
            sources=self.merged.paths,
            data=tuple(self.data),
            finds=keys.find,
            sweep_order=self.sweep_order,
            variants=tuple(VariantSet(s.column, tuple(s.variants), tuple(s.params)) for s in sets),
        )
