"""Hands a mixed-integer program to HiGHS or GLPK, each imported only when it is used."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jaxtyping import Float

if TYPE_CHECKING:
    import scipy.sparse


class Program(NamedTuple):
    """Maximise `objective @ x` with `lower <= matrix @ x <= upper` and `x` in [0, 1]."""

    objective: Float[np.ndarray, " variables"]
    matrix: "scipy.sparse.csr_array"
    lower: Float[np.ndarray, " rows"]
    upper: Float[np.ndarray, " rows"]
    integers: int  # how many of the first variables are binary


class Outcome(NamedTuple):
    integers: Float[np.ndarray, " integers"] | None  # None if no solution was found
    timed_out: bool
    seconds: float  # inside the solver, without loading the program


def solve_with_highs(program: Program, time_limit: float) -> Outcome:
    import highspy

    rows, columns = program.matrix.shape
    model = highspy.HighsLp()
    model.num_row_, model.num_col_, model.sense_ = rows, columns, highspy.ObjSense.kMaximize
    model.col_cost_ = program.objective
    model.col_lower_, model.col_upper_ = np.zeros(columns), np.ones(columns)
    model.row_lower_, model.row_upper_ = program.lower, program.upper
    model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    model.a_matrix_.start_, model.a_matrix_.index_ = program.matrix.indptr, program.matrix.indices
    model.a_matrix_.value_ = program.matrix.data
    kinds = highspy.HighsVarType
    model.integrality_ = [
        kinds.kInteger if column < program.integers else kinds.kContinuous
        for column in range(columns)
    ]
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    for option, value in {"mip_rel_gap": 0, "mip_abs_gap": 0, "time_limit": time_limit}.items():
        highs.setOptionValue(option, float(value))
    highs.passModel(model)
    started = time.perf_counter()
    highs.run()
    seconds = time.perf_counter() - started
    found = highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
    values = np.array(highs.getSolution().col_value[: program.integers]) if found else None
    return Outcome(values, highs.getModelStatus() == highspy.HighsModelStatus.kTimeLimit, seconds)


def solve_with_glpk(program: Program, time_limit: float) -> Outcome:
    import swiglpk as glpk

    rows, columns = program.matrix.shape
    model = glpk.glp_create_prob()
    try:
        glpk.glp_term_out(glpk.GLP_OFF)
        glpk.glp_set_obj_dir(model, glpk.GLP_MAX)
        glpk.glp_add_rows(model, rows)
        glpk.glp_add_cols(model, columns)
        for row, (lower, upper) in enumerate(zip(program.lower, program.upper, strict=True), 1):
            one_sided = glpk.GLP_LO if math.isinf(upper) else glpk.GLP_UP
            glpk.glp_set_row_bnds(
                model, row, glpk.GLP_FX if lower == upper else one_sided, lower, upper
            )
        for column, gain in enumerate(program.objective.tolist(), 1):
            glpk.glp_set_obj_coef(model, column, gain)
            if column <= program.integers:
                glpk.glp_set_col_kind(model, column, glpk.GLP_BV)
            else:
                glpk.glp_set_col_bnds(model, column, glpk.GLP_LO, 0, 0)  # the flow caps it at 1
        entries = program.matrix.tocoo()
        size = entries.nnz + 1  # GLPK counts from 1
        row_of, column_of, value_of = (
            glpk.intArray(size),
            glpk.intArray(size),
            glpk.doubleArray(size),
        )
        triples = zip(
            entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True
        )
        for k, (row, column, value) in enumerate(triples, 1):
            row_of[k], column_of[k], value_of[k] = row + 1, column + 1, value
        glpk.glp_load_matrix(model, entries.nnz, row_of, column_of, value_of)

        options = glpk.glp_iocp()
        glpk.glp_init_iocp(options)
        options.presolve, options.tm_lim = glpk.GLP_ON, math.ceil(1000 * time_limit)
        started = time.perf_counter()
        code = glpk.glp_intopt(model, options)
        seconds = time.perf_counter() - started
        values = None
        if glpk.glp_mip_status(model) in (glpk.GLP_OPT, glpk.GLP_FEAS):
            values = np.array([glpk.glp_mip_col_val(model, i + 1) for i in range(program.integers)])
        return Outcome(values, code == glpk.GLP_ETMLIM, seconds)
    finally:
        glpk.glp_delete_prob(model)


BACKENDS: dict[str, Callable[[Program, float], Outcome]] = {
    "glpk": solve_with_glpk,
    "highs": solve_with_highs,
}
