import itertools
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_plugins.tasks.target_weights import GivenMatrix, files
from harness_plugins.tasks.target_weights.table import Layout

import harness

RNG = np.random.default_rng(0)
MATRIX = [[1.5, -2.25, 0.0], [0.125, 3.0, -1.0]]


def given(matrix, **params):
    return harness.make_task(GivenMatrix, matrix=matrix, **params)


def matrix_of(task):
    return task.substrate.split(task.target)["main"]


@pytest.mark.parametrize(
    ("name", "params", "size"),
    [
        ("target-weights-noise", {}, 81),
        ("target-weights-noise", {"size": 8}, 4096),
        ("target-weights-bisection", {}, 64),
        ("target-weights-bisection", {"size": 64, "splits": 14}, 4096),
        ("target-weights", {"matrix": MATRIX}, 6),
    ],
)
def test_error_is_the_sum_of_squared_differences(name, params, size):
    task = harness.make_task(name, **params)
    metrics = task.evaluate(np.stack([task.target, task.target + 0.5, np.zeros(size)]), RNG)
    assert metrics["error"][0] == 0
    assert metrics["error"] == pytest.approx([0, size / 4, task.target @ task.target])
    assert metrics["fitness"] == pytest.approx(1 / (1 + metrics["error"]))


def test_a_result_does_not_depend_on_its_batch():
    task = harness.make_task("target-weights-bisection", size=63)
    weights = RNG.uniform(-3, 3, (20, task.substrate.size)).astype(np.float32)
    alone = [task.evaluate(row[None], RNG)["error"][0] for row in weights]
    assert task.evaluate(weights, RNG)["error"].tolist() == alone


@pytest.mark.parametrize("name", ["target-weights-noise", "target-weights-bisection"])
def test_the_seed_decides_the_target(name):
    first, again, other = (harness.make_task(name, seed=seed).target for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_noise_is_the_share_of_random_weights(noise):
    target = harness.make_task("target-weights-noise", noise=noise, size=10).target
    assert np.mean(target != 0) == pytest.approx(noise, abs=0.02 * (0 < noise < 1))
    assert np.abs(target).max() <= 3
    assert target.var() == pytest.approx(3 * noise, rel=0.1)


@pytest.mark.parametrize(("splits", "regions"), [(0, 1), (1, 2), (2, 4), (3, 6), (4, 9), (14, 64)])
def test_cuts_make_regions(splits, regions):
    task = harness.make_task("target-weights-bisection", splits=splits)
    assert len(np.unique(task.target)) == regions


def test_cuts_lie_at_their_coordinates():
    matrix = matrix_of(harness.make_task("target-weights-bisection", splits=5))
    assert np.flatnonzero(np.diff(matrix[:, 0])).tolist() == [1, 3, 5]
    assert np.flatnonzero(np.diff(matrix[0])).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("target-weights-noise", {"noise": 0}),
        ("target-weights-bisection", {"splits": 0}),
        ("target-weights", {"matrix": [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]}),
        ("target-weights", {"matrix": [[2]]}),
    ],
)
def test_no_relative_error_where_least_squares_is_exact(name, params):
    task = harness.make_task(name, **params)
    assert set(task.evaluate(np.ones((1, task.substrate.size)), RNG)) == {"fitness", "error"}


def test_rows_are_sources():
    task = given(np.array(MATRIX), sources=[[0, 1], [1, 0]])
    assert task.target.tolist() == MATRIX[0] + MATRIX[1]
    assert task.substrate.features()[:2].tolist() == [[0, 1, -1], [0, 1, 0]]


def test_the_range_of_weights_holds_the_target():
    assert given([[1, -2]]).substrate.max_weight == 3
    assert given([[1, -20]]).substrate.max_weight == 20


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2.25,0\n0.125,3,-1\n",
        "\ufeff1.5, -2.25, 0\r\n\r\n0.125, 3, -1",
        '"1.5","−2.25","0",\n1.25e-1,+3,-1,\n,,,\n',
        "sep=;\n1,5;-2,25;0\n0,125;3;-1\n",
        "# saved; by NumPy\n1.5\t-2.25\t0\n0.125\t3\t-1\n",
        "  1.5  -2.25   0\n0.125      3  -1\n",
        '"1,5","-2,25",0\n"0,125",3,-1\n',
        "1,5\t-2,25\t0\n0,125\t3\t-1\n",
        "Weights; run 3 2024\n\nleft,middle,right\n1.5,-2.25,0\n0.125,3,-1\n",
        '"","V1","V2","V3"\n"1",1.5,-2.25,0\n"2",0.125,3,-1\n',
        '"V1" "V2" "V3"\n"1" 1.5 -2.25 0\n"2" 0.125 3 -1\n',
        "node,x,y,z\nup,1.5,-2.25,0\ndown,0.125,3,-1\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    path = tmp_path / "my weights.CSV"
    path.write_bytes(text.encode())
    assert matrix_of(given(path)).tolist() == MATRIX


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"x,0.5\ny,1.5\nTotal,2\n", "line 3: 'Total'.*summary"),
        (b"a,b\n", "only words"),
        (b"a,b,c\n0.5,2,\n", "3 labels"),
        (b"NA,NA\n0.5,2\n", "line 1, column 1.*'NA'"),
        (b",0.5\n0.5,2\n", "line 1, column 1"),
        (b"0.5,2\nx,3\n", "line 2, column 1.*'x'"),
        (b"0.5\n\n1.5\n2.5\n", "line 2 has only empty cells"),
        (b'0.5\n""\n1.5\n', "line 2 has only empty cells"),
        (b"0.5,1_0\n", "'1_0'"),
        (b'"1,250",3\n', "decimals or thousands"),
        (b"0,1,2\n0.5,0.5,1.5\n", "header"),
        (b"1,2\n\n3\n", "line 3 has 1 numbers"),
        (b"1,,2\n", "line 1, column 2"),
        (b"1,2\n#DIV/0!,2\n", "line 2, column 1"),
        (b"1,nan\n", "column 2.*'nan'"),
        (b"1.234,5;2\n", "'1.234,5'"),
        ("1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_csv_names_the_cause(tmp_path, content, message):
    path = tmp_path / "m.csv"
    path.write_bytes(content)
    with pytest.raises(harness.BadInput, match=f"matrix: .*m.csv: .*{message}"):
        given(path)


def read_as_advised(path, **facts):
    """The matrix, and the parameters that the messages asked for on the way."""
    params = {}
    for _ in range(4):
        try:
            return matrix_of(given(path, **params)).tolist(), params
        except harness.BadInput as error:
            offers = [tomllib.loads(o) for o in re.findall(r'\w+ = (?:true|false|".")', str(error))]
            params |= next(offer for offer in offers if offer.items() <= facts.items())
    raise AssertionError(f"{params} did not settle it")


SAMPLES = Path(__file__).parents[1] / "data/matrices"
FULL = np.array([[0.5, -1.25, 2], [1.5, 0.25, -2], [-0.5, 1, 0.75], [0.1, -0.3, 1.1]])


@pytest.mark.parametrize(
    ("name", "expected", "needed"),
    [
        ("decimal-commas-4x1.csv", np.c_[[-0.943, 1.5, 0.25, 2.125]], {"decimal": ","}),
        ("numbered-header-4x3.csv", FULL, {}),
        ("pandas-default-2x3.csv", FULL[:2], {}),
        ("pandas-header-4x2.csv", FULL[:, :2], {"header": True}),
        ("pandas-index-4x3.csv", FULL, {"index": True}),
        ("r-row-names-4x3.csv", FULL, {}),
        ("savetxt-2x3.txt", FULL[:2], {}),
    ],
)
def test_files_of_other_programs(name, expected, needed):
    assert read_as_advised(SAMPLES / name, **needed) == (expected.tolist(), needed)
    remark = given(SAMPLES / name, **needed).remark
    assert remark.startswith("read {} sources × {} targets from {}".format(*expected.shape, name))


def test_a_missing_row_is_refused():
    with pytest.raises(harness.BadInput, match="line 2 has only empty cells"):
        given(SAMPLES / "missing-row-4x3.csv")


@pytest.mark.parametrize("marks", [",.", ";,", "\t.", "\t,", " .", ",,"])
def test_what_pandas_writes_is_never_misread(tmp_path, marks):
    path, rng = tmp_path / "m.csv", np.random.default_rng(0)
    shapes = [(1, 3), (3, 1), (2, 3), (3, 2), (4, 4)]
    for shape, header, index, named, digits in itertools.product(
        shapes, [False, True], [False, True], [False, True], [0, 1, 3]
    ):
        matrix = rng.uniform(-3, 3, shape).round(digits)
        frame = pd.DataFrame(matrix if digits or min(shape) == 1 else matrix.astype(int))
        if named:
            frame = frame.add_prefix("to_").add_prefix("from_", axis=0)
        frame.to_csv(path, sep=marks[0], decimal=marks[1], header=header, index=index)
        found, _ = read_as_advised(path, header=header, index=index, decimal=marks[1])
        assert found == matrix.tolist(), path.read_text()


@pytest.mark.parametrize(
    "rows", [[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[1, 2, 3], [4, 5, 6]], [[1, 0.5, 2]], np.eye(3)]
)
def test_small_examples_need_no_parameter(tmp_path, rows):
    np.savetxt(tmp_path / "m.csv", rows, "%g", ",")
    assert np.array_equal(matrix_of(given(tmp_path / "m.csv")), rows)


def test_npy_in_either_order(tmp_path):
    np.save(tmp_path / "m.npy", np.asfortranarray(MATRIX, dtype=">f4"))
    assert matrix_of(given(tmp_path / "m.npy")).tolist() == MATRIX


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, None]]), "objects"),
        (np.zeros(3), r"shape \(sources, targets\)"),
        (np.zeros((2, 2), complex), "real numbers"),
        (np.array([[0], [np.inf]]), "inf in row 2"),
    ],
)
def test_a_bad_npy_names_the_cause(tmp_path, array, message):
    np.save(tmp_path / "m.npy", array)
    with pytest.raises(harness.BadInput, match=message):
        given(tmp_path / "m.npy")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"matrix": [[1, 2], [3]]}, "matrix: its rows differ"),
        ({"matrix": []}, "matrix: expected 1 to"),
        ({"matrix": [1, 2]}, "matrix: expected rows"),
        ({"matrix": [["1"]]}, "matrix: expected rows"),
        ({"matrix": [[1e200]]}, "matrix: expected numbers within"),
        ({"matrix": MATRIX, "header": True}, "describe a text file"),
        ({"matrix": "missing.csv"}, "matrix: there is no file"),
        ({"matrix": __file__}, r"\.npy or \.csv"),
        ({"matrix": MATRIX, "targets": [0, 1]}, "targets: expected 3 nodes"),
    ],
)
def test_bad_parameters_name_the_key(params, message):
    with pytest.raises(harness.BadInput, match=message):
        given(**params)


def test_draw(tmp_path):
    given(MATRIX).draw(np.zeros(6), tmp_path)
    assert (tmp_path / "target.png").read_bytes().startswith(b"\x89PNG")


def test_each_file_of_a_long_sweep_is_parsed_once_until_it_changes(tmp_path):
    def parsed(path):
        return files.read_matrix(path, Layout())[0]

    paths = [tmp_path / f"{number}.csv" for number in range(30)]
    for number, path in enumerate(paths):
        path.write_text(f"{number}.5,2.5\n3.5,4.5\n")
    first = list(map(parsed, paths))
    assert all(parsed(path) is matrix for path, matrix in zip(paths, first, strict=True))
    paths[0].write_text("9.5,2.5\n3.5,4.5\n")
    assert parsed(paths[0])[0, 0] == 9.5
