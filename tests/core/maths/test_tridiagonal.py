import numpy as np
import pytest
from scipy.linalg import block_diag
from truepose.core.maths.tridiagonal import solve_block_tridiagonal


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 10, 33])
def test_it_agrees_with_a_dense_solver(count):
    random = np.random.default_rng(count)
    halves, upper, right = (random.normal(size=shape) for shape in ((count, 3, 3), (count - 1, 3, 3), (count, 3)))
    diagonal = halves @ halves.swapaxes(1, 2) + 10 * np.eye(3)
    whole = block_diag(*diagonal)
    for i, block in enumerate(upper):
        whole[3 * i : 3 * i + 3, 3 * i + 3 : 3 * i + 6], whole[3 * i + 3 : 3 * i + 6, 3 * i : 3 * i + 3] = (
            block,
            block.T,
        )
    assert solve_block_tridiagonal(diagonal, upper, right).ravel() == pytest.approx(
        np.linalg.solve(whole, right.ravel())
    )
