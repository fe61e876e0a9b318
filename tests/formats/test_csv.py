"""CSV as people, Excel, R and pandas save it: the clean file's model, or the cause."""

import csv

import pytest

import exactbound as eb

HEADER = "state,action,next_state,probability,reward"
BODY = "1,go,1,0.25,-2\n1,go,2,0.75,1250.5\n2,été,3,1,0.001\n"
CLEAN = f"{HEADER}\n{BODY}"
ROWS = [(1, "go", 1, "1/4", -2), (1, "go", 2, "3/4", "1250.5"), (2, "été", 3, 1, "1/1000")]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def by_line(change):
    return "".join(change(i, line) + "\n" for i, line in enumerate(CLEAN.splitlines()))


def quoted(line):
    return '"' + line.replace(",", '","') + '"'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (path := tmp_path / "model.csv").write_bytes(text.encode(encoding))
        return eb.load(path, "1/2")

    return load


FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "decimal commas": SEMICOLONS,
    "decimal commas and thousands": "sep=;\n" + SEMICOLONS.replace("1250", "1.250"),
    "quoted decimal commas": by_line(lambda i, line: quoted(line).replace(".", ",")),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "thousands by spaces": CLEAN.replace("1250", "1\u00a0250"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": by_line(lambda i, line: " " + quoted(line).replace(",", " , ")),
    "reordered": by_line(lambda i, line: ",".join(line.split(",")[::-1])),
    "cased header": "State,ACTION,Next State,Probability,Reward\n" + BODY,
    "id header": '"idstatefrom","idaction","idstateto","probability","reward"\n' + BODY,
    "pandas index": by_line(lambda i, line: f"{i - 1 if i else ''},{line}"),
    "pandas index twice": by_line(
        lambda i, line: f"{i},{i},{line}" if i else f",Unnamed: 0,{line}"
    ),
    "R write.csv": by_line(lambda i, line: quoted(f"{i or ''},{line}")),
    "R write.table": by_line(lambda i, x: quoted(f"{i},{x}" if i else x).replace(",", " ")),
    "trailing delimiters": by_line(lambda i, line: line + ",,"),
    "blank rows": by_line(lambda i, line: f"\n{line}\n,,,,\n  "),
    "title": "A model: state, action and reward,,,,\n\n" + CLEAN,
    "comment": CLEAN + "# that is all\n",
    "notes": by_line(lambda i, line: line + (',"two,\nlines"' if i else ",Notes")),
    "spellings": f"{HEADER}\n1,go,1,25%,−2\n1,go,2,3/4,+1250.50\n2,e\u0301te\u0301,3,100%,1E-3\n",
    "ids as floats": f"{HEADER}\n1.0,go,1,.25,-2\n1,go,2.0,.75,1250.5\n2.0e+00,été,3.0,1,1e-3\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_model(load, form):
    mdp = load(FORMS[form])
    assert list(mdp.states) == [1, 2, 3]
    assert mdp == eb.MDP.from_transitions(ROWS, "1/2", terminal=[3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (HEADER, "no rows"),
        (BODY, "found no header"),
        (CLEAN.replace(",-2", ""), "line 2: a cell is missing"),
        (CLEAN.replace("-2", ""), "line 2: the reward is missing"),
        ("title\n\n" + CLEAN.replace("go,2", "go,"), "line 5: the next_state is missing"),
        (CLEAN.replace("go,2", "go,NA"), "line 3: the next_state is missing"),
        (FORMS["notes"].replace("0.001", "?"), "line 6, reward"),
        (CLEAN.replace("1250.5", "1250,5"), "line 3: the cell '5' has no header"),
        (FORMS["trailing delimiters"].replace("1250.5,", "1250,5"), "'5' has no header"),
        (CLEAN.replace("0.25", "4-Jan"), "line 2, probability: '4-Jan' is a date"),
        (CLEAN.replace("-2", "1/4/2024"), "line 2, reward: '1/4/2024' is a date"),
        (CLEAN.replace("0.25", "45295"), "a date"),
        (CLEAN.replace("-2", "(2)"), "line 2, reward: .* two readings"),
        (CLEAN.replace("-2", '"1,000"'), "write 1000 for thousands, or else 1,0000"),
        (SEMICOLONS.replace("-2", "1.000"), "line 2, reward: '1.000' has two readings"),
        (CLEAN.replace("0.25", "0.2"), "line 2, state 1, action 'go': probabilities sum to 19/20"),
        (f"{HEADER}\nup,a,Up,1,0\n", "line 2: the states 'up' and 'Up' differ only by case"),
        (f"{HEADER}\nup,a,up,1,0\nUP,b,up,1,5\n", "line 3: .* only by case"),
        (f"{HEADER}\nmy room,a,myroom,1,0\n", "only by spacing"),
        (by_line(lambda i, x: x + (",0" if i else ",idoutcome")), "unknown column 'idoutcome'"),
        (by_line(lambda i, x: x + (",0" if i else ",Reward")), "both give the reward"),
        (by_line(lambda i, x: x + (",0" if i else ",cost")), "rewards and one of costs"),
        (CLEAN.replace("action", "move"), "no column action"),
        (CLEAN + "1" * 200_000, "line 5: field larger"),
    ],
    ids=lambda text: text[-25:],
)
def test_an_ambiguous_file_is_refused_with_its_cause(load, text, message):
    with pytest.raises(eb.InvalidInput, match=rf"model\.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_remedy(load, encoding):
    with pytest.raises(eb.InvalidInput, match="save it with the encoding UTF-8"):
        load(CLEAN, encoding)


def test_names_that_only_look_alike_stay_apart(load):
    rows = "a,x,A,1,0\nA,x,a,1,0\n1.0,x,1.5,1,0\n01,x,1.5,1,0\n"
    assert list(load(f"{HEADER}\n{rows}").states) == ["a", "A", "1.0", "01", "1.5"]


def test_a_column_of_costs_is_minimised(load):
    mdp = load("state,action,next_state,probability,cost\n0,cheap,1,1,1\n0,dear,1,1,2\n")
    assert eb.solve(mdp).optimal_actions[0] == ("cheap",)


def test_line_numbers_hold_far_down_a_file(load):
    rows = [f"{x},a,{x},1,0\n" + "\n" * (x == 500) for x in range(1000)]
    with pytest.raises(eb.InvalidInput, match="line 1003, reward"):
        load(f"{HEADER}\n{''.join(rows)}1000,a,0,1,?\n")


def test_written_names_cannot_become_formulas(tmp_path):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=x", -3]
    mdp = eb.MDP.from_transitions([(x, x, x, 1, "-p") for x in names], 0, parameters={"p": (0, 1)})
    eb.save(mdp, path := tmp_path / "model.csv")
    cells = {cell for row in csv.reader(path.read_text().splitlines()) for cell in row}
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-3"}
    assert eb.load(path, 0, parameters={"p": (0, 1)}) == mdp


@pytest.mark.parametrize("names", [("a", " a"), ("1", "1.0"), ("a", ""), ("a", "A")])
def test_a_model_that_would_be_misread_is_not_written(tmp_path, names):
    mdp = eb.MDP.from_transitions([(names[0], 0, names[1], 1, 0)], 0, terminal=names[1:])
    with pytest.raises(eb.InvalidModel, match="use JSON"):
        eb.save(mdp, tmp_path / "model.csv")
    assert not list(tmp_path.iterdir())


def test_numbers_that_never_repeat(load):
    rows = [f"{x},a,0,0.5,{x}.5\n{x},a,1,0.5,{x}.50\n" for x in range(12_000)]
    mdp = load(f"{HEADER}\n{''.join(rows)}")
    assert [2 * r for *_, r in mdp.transitions()] == [2 * (i // 2) + 1 for i in range(24_000)]
