"""Rebuilds a raw file's game from its own metadata, which is checked like any other input."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from oddsmith.errors import OddsmithError
from oddsmith.experiment.document import read_limits
from oddsmith.frontend.constants import ConstantGuard
from oddsmith.frontend.game import LANGUAGE, GameText
from oddsmith.frontend.syntax import Code
from oddsmith.ir.types import join, type_of
from oddsmith.ir.values import decode, decode_type
from oddsmith.limits import Limits
from oddsmith.questions.game import check_game
from oddsmith.results.store.raw import RawFile
from oddsmith.simulate.recipe import LEGACY_RNG, Recipe, Shard

_OUR_NAME = re.compile(r"seed-\d+_\d+_\d+\.parquet")


class _Metadata(BaseModel):
    model_config = ConfigDict(strict=True)

    key: str
    rules: dict[Literal["functions", "setup", "turn", "repeat", "until"], str]
    language: Annotated[int, Field(ge=1, le=LANGUAGE)] = 1
    variables: list[str] = []
    objective: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    params: dict[str, Any]
    param_types: dict[str, Any]
    rng: Literal["philox-sfc64", "numpy-legacy"]
    limits: dict[str, Any]
    kind: Literal["outcomes", "walks"]
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    first_trial: Annotated[int, Field(ge=0, lt=2**62)]
    trials: Annotated[int, Field(ge=1, lt=2**62)]


def described_by(file: RawFile, most: Limits) -> tuple[Recipe, Shard]:
    try:
        stored = _Metadata.model_validate(file.metadata)
        recipe = _recipe(stored, str(file.path), most)
    except ValidationError as error:
        raise file.damaged(f"its metadata has no valid {error.errors()[0]['loc'][0]!r}") from None
    except (RecursionError, TypeError):
        raise file.damaged("its metadata has params that cannot be read") from None
    shard = Shard(stored.key, stored.kind, stored.seed, stored.first_trial, stored.trials)
    if recipe.key != stored.key or any(
        file.metadata.get(k) != v for k, v in recipe.identity.items()
    ):
        raise file.damaged("its metadata does not give its key")
    is_legal = stored.rng != LEGACY_RNG or (stored.seed < 2**32 and not stored.first_trial)
    if not is_legal or (stored.kind == "walks" and recipe.program.turn is None):
        raise file.damaged("its metadata names trials that its game cannot have")
    if _OUR_NAME.fullmatch(file.path.name) and not shard.path.endswith(f"/{file.path.name}"):
        raise file.damaged(f"it holds seed {shard.seed} from trial {shard.first}, against its name")
    return recipe, shard


def _recipe(stored: _Metadata, file: str, most: Limits) -> Recipe:
    limits = read_limits(stored.limits, file, most)
    try:
        params = {name: decode(value) for name, value in stored.params.items()}
        types = {name: decode_type(stored.param_types.get(name)) for name in params}
        if any(join(type_of(value), types[name]) != types[name] for name, value in params.items()):
            raise TypeError
        rules = {str(n): Code(code, f"{file} ({n})") for n, code in stored.rules.items()}
        text = GameText(rules, language=stored.language, recorded=frozenset(stored.variables))
        if stored.objective:
            aim, question = stored.objective
            questions = {"objective": Code(question, f"{file} (objective)")}
            text = replace(text, questions=questions, objective={aim: Code("objective", file)})
        game = check_game(text, types, params, limits)
        ConstantGuard(limits).check(game.program, [], params)
    except OddsmithError as error:
        raise error if error.place else type(error)(f"{file}: {error.message}") from None
    written = text.canonical_rules(limits, game.program.packs_tuples)
    return Recipe(written, params, types, game.program, stored.rng, limits, game.objective)
