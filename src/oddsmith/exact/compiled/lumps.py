"""Finds the exits that a question cannot tell apart, so that Python reads only one of each."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from oddsmith.exact.compiled.graph import Graph
from oddsmith.exact.compiled.jit import Array
from oddsmith.ir.nodes import Point, rewrite
from oddsmith.ir.passes.pauses import summary_var
from oddsmith.ir.types import FRACTION, Type
from oddsmith.questions.distinct import Distinct, span_of
from oddsmith.questions.question import Question
from oddsmith.questions.vectorize import EVERY_ROW, BailOut, Operand, VectorEvaluator
from oddsmith.questions.vectors import Integers, Vector


def lumps_of(
    graph: Graph, exits: Array, question: Question, point: Point, extras: list[dict[str, Array]]
) -> Array:
    """A number from 0 for each exit. Raises BailOut if the question is not one for NumPy.

    Exits share a number if they read alike with each of `extras`, which has further variables.
    """
    words, at = graph.words(exits), count(2)
    held = graph.tables.held(int(graph.rows.pauses[exits[0]]))
    variables = {var.name: _operand(var.type, words, at) for var in held}
    condition, *others = (rewrite(expr, summary_var) for expr in question.expressions)
    evaluator, labels = VectorEvaluator(point, graph.budget.limits), list(graph.codec.labels)
    columns = []
    for extra in extras:
        more = {name: _vector(column) for name, column in extra.items()}
        evaluator.start(more | variables, len(exits), labels)
        columns.append(given := evaluator.vector(condition, EVERY_ROW).is_true)
        for expr in others if given.any() else ():
            columns += [
                np.where(given, part.array, 0) for part in evaluator.vector(expr, given).parts
            ]
    filled = [np.broadcast_to(column + 0, len(exits)) for column in columns]
    return Distinct(filled, len(exits)).which


def _operand(type_: Type, words: Array, at: Iterator[int]) -> Operand:
    """The variable that starts at the next column. Every row's list must be as long."""
    column = words[:, next(at)]
    if type_.is_flat_list and (column == column[0]).all():
        return tuple([_operand(type_.element, words, at) for _ in range(column[0])])
    if not type_.is_single:
        raise BailOut
    return _vector(column, words[:, next(at)]) if type_ == FRACTION else _vector(column)


def _vector(*parts: Array) -> Vector:
    return Vector(*(Integers(part, max(map(abs, span_of(part)))) for part in parts))
