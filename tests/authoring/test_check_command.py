from pathlib import Path

import pytest

PLUGIN = """
import harness

class Guesser(harness.Encoding):
    class Params(harness.Params):
        extra: int = 0

    def __init__(self, params, setup):
        self.rng, self.shape = setup.rng, (setup.population, setup.substrate.size + params.extra)

    def ask(self):
        return self.rng.normal(size=self.shape)

    def tell(self, fitness):
        pass

@harness.hookimpl
def harness_encodings():
    return {"guesser": Guesser}
"""


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("guesser --plugin guesser.py", 0, "10 passed, 2 skipped"),
        ("guesser:extra=1 --plugin guesser.py", 1, "expected shape (n, 81)"),
        ("guesser:extar=1 --plugin guesser.py", 2, "did you mean 'extra'?"),
        ("dct:optimizer=ga", 0, "12 passed"),
        ("dct:optimizer=gaa", 2, "did you mean 'ga'?"),
        ("guesser:optimizer=ga --plugin guesser.py", 2, "has its own search"),
        ("guesser", 2, "--plugin"),
        ("guesser --plugin torn.py", 2, "failed to import: SyntaxError"),
        ("visual-discrimination:size=3,target=[[1,1,1,1]]", 2, "does not fit"),
    ],
)
def test_status_and_message(command, words, status, said):
    Path("guesser.py").write_text(PLUGIN)
    Path("torn.py").write_text(PLUGIN[:-5])
    found, output = command("check", *words.split())
    assert (found, said in output) == (status, True), output
    assert "Traceback" not in output
