"""Storm's explicit format, DRN: rational, double and parametric MDPs and Markov chains."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np

from exactbound import limits, progress
from exactbound.errors import InvalidModel, quoted
from exactbound.formats.files import FilePath, open_text
from exactbound.formats.source import Source
from exactbound.model.build import STAY, Transitions
from exactbound.model.dynamics import group_of_each
from exactbound.model.labels import Label, Labels, in_order
from exactbound.numbers.coded import Coded, coded
from exactbound.syntax.arithmetic import spelled

Lines = Iterator[tuple[int, str]]

_SECTIONS = (
    *("type", "value_type", "parameters", "placeholders"),
    *("reward_models", "nr_states", "nr_choices"),
)
UNNAMED = "__NOLABEL__"
TERMINAL = "terminal"  # the label that our writer gives a terminal state
_QUOTED = re.compile(r'"[^"]*"')
_ID = re.compile(r"0|[1-9][0-9]{0,17}")


def read(path: FilePath, reward_model: str | None = None) -> Source:
    with open_text(path) as file:
        lines = enumerate(map(str.strip, file), 1)
        header = _read_header(lines)
        models = " ".join(header["reward_models"]).split()
        defined = (line.partition(":") for line in header["placeholders"])
        placeholders = {name.strip(): value.strip() for name, _, value in defined}
        body = _Body(len(models), _chosen(models, reward_model), placeholders)
        declared = _size(header, "nr_states"), _size(header, "nr_choices")
        body.read(lines)
    symbols = " ".join(header["parameters"]).split()
    if "gamma" in map(spelled, symbols) or len({*map(spelled, symbols)}) < len(symbols):
        raise InvalidModel("a parameter would be taken for the discount or for another: rename it")
    # The format has no ranges. Its parameters are mostly probabilities; results state the range.
    return Source(body.transitions(*declared), None, {"parameters": dict.fromkeys(symbols, (0, 1))})


def _read_header(lines: Lines) -> dict[str, list[str]]:
    header: dict[str, list[str]] = {section: [] for section in _SECTIONS}
    section = None
    for number, line in lines:
        if line == "@model":
            break
        if line.startswith("@"):
            section, _, line = map(str.strip, line[1:].partition(":"))
            if section not in header:
                raise InvalidModel(f"line {number}: unknown section {quoted('@' + section)}")
        if line and not line.startswith("//"):
            if section is None:
                raise InvalidModel(f"line {number}: expected @type, with which a DRN file starts")
            header[section].append(line)
    else:
        raise InvalidModel("there is no @model line: this is not a whole DRN file")
    kind, values = " ".join(header["type"]), " ".join(header["value_type"]) or "double"
    if kind.upper() not in ("MDP", "DTMC"):
        raise InvalidModel(f"the model type is {quoted(kind)}: only an MDP or a DTMC can be read")
    if values.lower() not in ("double", "rational", "parametric"):
        raise InvalidModel(
            f"the model's value type is {quoted(values)}: "
            "only double, rational and parametric models can be read"
        )
    return header


def _size(header: dict[str, list[str]], section: str) -> int | None:
    if not (text := " ".join(header[section])):
        return None
    if not _ID.fullmatch(text) or int(text) > limits.DECLARED_COUNT:
        raise InvalidModel(
            f"@{section} is {quoted(text)}: expected a count within the limit of "
            f"{limits.DECLARED_COUNT:,}"
        )
    return int(text)


def _chosen(models: list[str], wanted: str | None) -> int:
    offered = ", ".join(map(quoted, models)) or "none"
    if wanted is None and len(models) > 1:
        raise InvalidModel(f"the file has the reward models {offered}: choose with --reward-model")
    if wanted is not None and wanted not in models:
        raise InvalidModel(f"there is no reward model {quoted(wanted)}: the file has {offered}")
    return 0 if wanted is None else models.index(wanted)


@dataclass
class _Body:
    """The part after @model. Nothing is allocated for a size that is only declared."""

    reward_models: int
    chosen: int
    placeholders: dict[str, str]
    first_choice: list[int] = field(default_factory=list)  # of each state
    terminal: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # of the latest state
    names: list[str] = field(default_factory=list)  # of each choice, as are the next three
    rewards: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    first_entry: list[int] = field(default_factory=list)
    targets: "array[int]" = field(default_factory=lambda: array("i"))
    codes: "array[int]" = field(default_factory=lambda: array("i"))
    probabilities: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def read(self, lines: Lines) -> None:
        state_reward, in_action = "0", False
        for number, line in lines:
            try:
                if in_action and line[:1].isdigit():
                    target, probability = line.split(":")
                    self.targets.append(int(target))
                    self.codes.append(self.probabilities[probability.lstrip()])
                elif line.startswith("action") and self.first_choice:
                    name, reward, _ = self._parts(line[6:])
                    if state_reward != "0":
                        reward = state_reward if reward == "0" else f"({state_reward})+({reward})"
                    self.names.append(name)
                    self.rewards.append(reward)
                    self.lines.append(number)
                    self.first_entry.append(len(self.targets))
                    in_action = True
                elif line.startswith("state"):
                    state_reward, in_action = self._state(line[5:]), False
                elif line and not line.startswith("//"):
                    raise ValueError
            except InvalidModel as error:
                raise InvalidModel(f"line {number}: {error}") from None
            except (ValueError, OverflowError):
                raise InvalidModel(
                    f"line {number}: expected a state, its action or 'successor : probability', "
                    f"found {quoted(line)}"
                ) from None
        self._end_state()

    def _end_state(self) -> None:
        """Take the latest state for terminal if it is labelled so and only stays, for nothing."""
        if TERMINAL not in self.labels or self.names[self.first_choice[-1] :] != [STAY]:
            return
        state, first = len(self.first_choice) - 1, self.first_entry[-1]
        choice = self.rewards[-1], list(self.targets[first:]), list(self.codes[first:])
        if choice == ("0", [state], [self.probabilities.get("1")]):
            self.terminal.append(state)
            for column in (self.names, self.rewards, self.lines, self.first_entry):
                column.pop()
            del self.targets[first:], self.codes[first:]

    def _state(self, text: str) -> str:
        self._end_state()
        state = len(self.first_choice)
        name, reward, self.labels = self._parts(_QUOTED.sub("", text))
        if name != str(state):
            raise InvalidModel(f"expected state {state}, found state {quoted(name)}")
        if not state % 1024:
            progress.step("reading states", state)
        self.first_choice.append(len(self.names))
        return reward

    def _parts(self, text: str) -> tuple[str, str, list[str]]:
        """The name, the reward and the labels. Older files have the labels before the rewards."""
        before, bracket, rest = text.partition("[")
        inside, closed, after = rest.partition("]")
        if bracket and not closed:
            raise ValueError
        name, *labels = before.split()
        if not bracket:
            return name, "0", labels
        rewards = inside.split(",")
        if len(rewards) != max(self.reward_models, 1):
            raise InvalidModel(
                f"found {len(rewards)} rewards for {self.reward_models} reward models"
            )
        return name, self._number(rewards[self.chosen]), labels + after.split()

    def _number(self, text: str) -> str:
        text = text.strip()
        if "$" in text and text not in self.placeholders:
            raise InvalidModel(f"the placeholder {quoted(text)} is not defined")
        if text.startswith("["):
            raise InvalidModel(f"{quoted(text)} is an interval: interval models cannot be read")
        return self.placeholders.get(text, text)

    def transitions(self, states: int | None, choices: int | None) -> Transitions:
        found = {"states": len(self.first_choice), "choices": len(self.names) + len(self.terminal)}
        for (what, number), declared in zip(found.items(), (states, choices), strict=True):
            if declared not in (None, number):
                raise InvalidModel(
                    f"the header declares {declared:,} {what}, but {number:,} follow"
                )
        first_choice = np.array([*self.first_choice, len(self.names)])
        first_entry = np.array([*self.first_entry, len(self.targets)])
        choice, target = group_of_each(first_entry), np.asarray(self.targets)
        if len(empty := np.flatnonzero(np.diff(first_entry) == 0)):
            raise InvalidModel(f"line {self.lines[empty[0]]}: this action has no transitions")
        if len(target) and target.max() >= found["states"]:
            line = self.lines[choice[target.argmax()]]
            raise InvalidModel(
                f"line {line}: this action leads to {target.max()}, which is no state"
            )
        probability = Coded(list(self.probabilities), np.asarray(self.codes)).mapped(self._number)
        names = [n for a, b in pairwise(first_choice.tolist()) for n in _distinct(self.names[a:b])]
        actions, (action,) = in_order([names])
        lines = np.array(self.lines)
        return Transitions(
            states=Labels(range(found["states"])),
            actions=actions,
            source=group_of_each(first_choice)[choice],
            action=action[choice],
            target=target,
            probability=probability,
            reward=coded(self.rewards),
            terminal=self.terminal,
            reward_index=choice,
            place=lambda row: f"line {lines[choice[row]]}",
        )


def _distinct(names: list[str]) -> list[Label]:
    """One state's actions. Those without a name are numbered, and repeated ones are a#0, a#1."""
    names = [str(i) if name == UNNAMED else name for i, name in enumerate(names)]
    while len(set(names)) < len(names):
        counts = Counter(names)
        names = [f"{name}#{i}" if counts[name] > 1 else name for i, name in enumerate(names)]
    return [int(name) if _ID.fullmatch(name) else name for name in names]
