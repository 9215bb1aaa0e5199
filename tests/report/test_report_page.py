"""What the report shows: its page, its summary for a terminal, and their sentences."""

import pytest

pytest.importorskip("altair")

import contextlib
import io
import json
import re
import unicodedata
from datetime import date, timedelta
from html.parser import HTMLParser

from agent_telemetry._cli.report import run_report
from agent_telemetry._report import charts, wording
from agent_telemetry._report.page import page
from agent_telemetry._report.terminal import summary

RUNS, TOOL_CALLS = wording.SUBJECTS
SANDBOX_NOTE = "Runs in a sandbox may be missing"
HOSTILE = {
    "markup": "</svg></title><script>alert(1)</script>",
    "quotes": "\"' onload='alert(1)' x=\"",
    "escape": "a\x1b[2J\x9b31m\r\nb",
    "nul": "a\0b",
    "noncharacter": "a\uffffb",
    "bidi": "a\u202e\u2066b",
    "constructor": "constructor",
    "proto": "__proto__",
    "format": "{} {0} %s",
    "jinja": "{{ 7 * 7 }} {% raw %}",
    "items": "items",
    "values": "values",
    "wide": "界" * 200,
    "huge": "x" * 100_000,
}


class Page(HTMLParser):
    """A parsed page. Parsing fails if an element is closed out of turn, or left open."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self._open, self._texts = html, [], [], [], []
        self.feed(html)
        assert self._open == []
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs
        if tag != "meta":
            self._open.append(tag)
        if tag in ("span", "small", "td"):
            self._texts.append(" ")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        if "style" not in self._open:
            self._texts.append(data)


def run(
    who="codex", command="status", *, day=0, version="1.4", mistake="none", name="none", **more
):
    is_agent = who not in ("interactive", "ci")
    return {
        "event": "run_finished",
        "event_time": f"{date(2026, 10, 5) + timedelta(days=day)}T12:00:00Z",
        "program_version": version,
        "run_program": "shipit",
        "run_command": command,
        "run_exit_code": 0 if mistake == "none" else 2,
        "run_duration_ms": 120,
        "run_outcome": "ok" if mistake == "none" else "misuse",
        "run_options": "--output",
        "run_mistake": mistake,
        "run_mistake_name": name,
        "ai_agent_name": who if is_agent else "none",
        "ai_agent_operator": "agent" if is_agent else who,
        "ai_agent_conversation": "c" if is_agent else "none",
        **more,
    }


def call(who="cursor", tool="search", name="limit", **more):
    return {
        "event": "tool_finished",
        "tool_name": tool,
        "tool_outcome": "ok",
        "tool_duration_ms": 20,
        "tool_mistake": "unknown_argument",
        "tool_mistake_name": name,
        "ai_agent_caller_name": who,
        "ai_agent_caller_operator": "agent",
        "ai_agent_caller_conversation": "c",
        **more,
    }


def story():
    """Agents guess `status --json` in 1.4 and not later. `migrate` prompts, and `deploy` hangs."""
    events = []
    for number in range(25):
        talk = {"ai_agent_conversation": f"c{number}"}
        events += [run(mistake="unknown_option", name="--json", **talk), run(**talk)]
        events += [run(day=1, version="1.5"), run("cursor", day=2, version="1.6")]
        events += [run("interactive"), run("ci", day=1), call()]
    prompts = [run(command="migrate", mistake="no_input")] * 3
    return [*events, *prompts, run(command="deploy", event="run_started", run_outcome=None)]


def without(events, *prefixes):
    return [{key: each[key] for key in each if not key.startswith(prefixes)} for each in events]


def assert_loads_nothing(shown):
    assert not {"script", "link", "img", "image", "iframe", "object", "a"} & set(shown.tags)
    for name, value in shown.attributes:
        assert not re.search("^on|src|href", name)
        assert "url(" not in (value or "")
    assert shown.tags.count("style") == 1
    assert not re.search(r"url\(|@import", shown.html)


def assert_fits_a_screen(text):
    lines = text.split("\n")
    assert len(lines) < 24
    for line in lines:
        assert line.isprintable()
        assert sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line) <= 80


def one_line(text):
    return " ".join(text.split())


@pytest.fixture(scope="module")
def answers_to(tmp_path_factory):
    def answers_to(events):
        path = tmp_path_factory.mktemp("events") / "events.jsonl"
        lines = (json.dumps({"run_id": f"r{place}", **each}) for place, each in enumerate(events))
        path.write_text("\n".join(lines), "utf-8")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            assert run_report([str(path), "--format", "json"], None) == 0
        return json.loads(output.getvalue())

    return answers_to


@pytest.fixture(scope="module")
def answers(answers_to):
    return answers_to(story())


@pytest.fixture(scope="module")
def shown(answers):
    return Page(page(answers))


def test_the_page_has_charts_and_loads_nothing(shown):
    assert shown.tags.count("svg") == 6  # There are three charts, each at two widths.
    assert_loads_nothing(shown)


@pytest.mark.parametrize(
    "sentence",
    [
        "shipit 5 October to 7 October 2026",
        "status --json: no such option. They then used --output (25 of 25).",
        "Not seen in 1.6, in 25 runs of status.",
        "limit of search: no such argument.",
        "People 16% 25 of 154",
        "status 25% 25 of 100 120 ms 0% 0 of 25 120 ms",
        "Mended in 1.5 status --json: no such option. From 50% (25 of 50) in 1.4 to 0% (0 of 25).",
        "They repeat a failure migrate 1 conversation, up to 3 times",
        "They meet a prompt migrate 3 of 3",
        "They never finish deploy 1 of 1",
        SANDBOX_NOTE,
    ],
)
def test_the_page_gives_each_answer(shown, sentence):
    assert sentence in shown.text


def test_the_summary_touches_each_answer(answers):
    text = summary(answers, "The end.")
    assert_fits_a_screen(text)
    for sentence in (
        "`status --json`: no such option, in 25 conversations. They then used `--output` "
        "(25 of 25). Not seen in 1.6, in 25 runs of `status`.",
        "Who: codex 79,",
        "Most failures: `status`, for agents 25% (25 of 100) and people 0% (0 of 25).",
        "Mended in 1.5: `status --json`",
        "`migrate` met a prompt in 3 of 3 runs",
        "`limit` of `search`: no such argument",
    ):
        assert sentence in one_line(text)


def test_what_was_not_recorded_says_so(answers_to):
    newer_keys = ("run_outcome", "run_options", "run_mistake", "tool_mistake", "event_", "program_")
    answers = answers_to(without(story(), *newer_keys, "ai_agent_conversation", "run_duration"))
    shown = Page(page(answers))
    for what in (
        "Mistakes were",
        "Times were",
        "Versions were",
        "Conversations were",
        "period was",
    ):
        assert f"{what} not recorded" in shown.text
    assert "Not recorded mistakes" in shown.text
    assert "They meet a prompt Not recorded" in shown.text
    assert "25 of 100 not recorded" in shown.text
    assert "svg" in shown.tags
    assert "Mistakes were not recorded" in summary(answers, "")


def test_callers_that_were_not_recorded_are_not_zero_agents(answers_to):
    answers = answers_to(without([run()] * 3, "ai_agent"))
    assert "Not recorded by agents" in Page(page(answers)).text
    assert "By agents: not recorded" in summary(answers, "")


def test_a_few_runs_give_counts_and_no_rate(answers_to):
    answers = answers_to([run(mistake="bad_value", name="--zone"), run(), run("interactive")])
    for text in (Page(page(answers)).text, summary(answers, "")):
        assert "2 of 3" in text
        assert "%" not in text


@pytest.mark.parametrize(
    ("events", "sentence"),
    [([run("ci")] * 20, "No run was made by a named agent."), ([call()] * 20, "20 tool calls")],
    ids=["no agent", "tool calls alone"],
)
def test_one_period_of_one_kind_has_a_chart(answers_to, events, sentence):
    answers = answers_to(events)
    shown = Page(page(answers))
    assert "svg" in shown.tags
    assert sentence in shown.text
    assert sentence in summary(answers, "")


def test_an_agent_keeps_its_colour_and_only_agents_are_bright():
    def is_grey(colour):
        channels = bytes.fromhex(colour[1:])
        return max(channels) - min(channels) < 40

    agents = ["amp", "cursor", *(f"agent-{number}" for number in range(9)), "codex"]
    colours = charts.colours_of(agents, [*agents, "ci", "unknown", "interactive"])
    assert colours["codex"] == charts.colours_of(["codex"], ["codex"])["codex"]
    assert list(colours.values()).count(colours["codex"]) == 1
    assert [name for name in colours if is_grey(colours[name])] == ["interactive", "ci", "unknown"]


@pytest.mark.parametrize(
    ("where", "kind", "name", "sentence"),
    [
        ("other", "unknown_command", "list", "list: no such command"),
        ("other", "unknown_command", "other", "No such command (name withheld)"),
        ("db", "unknown_command", "drop", "db drop: no such command"),
        ("status", "unknown_option", "other", "status: no such option (name withheld)"),
        ("none", "unknown_option", "--json", "--json: no such option"),
        ("other", "unknown_option", "--json", "--json of an unlisted command: no such option"),
        ("deploy", "missing_value", "target", "target of deploy: a required value was missing"),
        ("deploy", "bad_value", "--zone", "deploy --zone: the value was refused"),
        ("deploy", "bad_value", "none", "deploy: a value was refused"),
        ("none", "missing_command", "none", "No command was given"),
        ("deploy", "extra_argument", "none", "deploy: too many arguments were given"),
        ("other", "no_input", "none", "An unlisted command: nobody answered a prompt"),
        ("deploy", "other", "none", "deploy: the command line was refused"),
        ("deploy", "a_new_kind", "x", "deploy: a kind of mistake that this report does not know"),
        ("other", "unknown_tool", "find", "find: no such tool"),
        ("other", "unknown_tool", "other", "No such tool (name withheld)"),
        ("search", "unknown_argument", "other", "search: no such argument (name withheld)"),
        ("search", "missing_argument", "q", "q of search: a required argument was missing"),
        ("search", "missing_argument", "other", "search: a required argument was missing"),
    ],
)
def test_each_mistake_is_a_sentence(where, kind, name, sentence):
    row = {"command": where, "mistake": kind, "name": name}
    assert "".join(wording.mistake(row, RUNS)) == sentence


@pytest.mark.parametrize(
    ("subject", "kind", "then", "sentence"),
    [
        (RUNS, "unknown_command", None, "No other command succeeded afterwards."),
        (RUNS, "bad_value", None, "No corrected run succeeded afterwards."),
        (RUNS, "unknown_command", {"command": "ls", "options": "-a"}, "They then used ls -a (2"),
        (RUNS, "missing_command", {"command": "none", "options": "-V"}, "They then used -V (2"),
        (RUNS, "bad_value", {"command": "ls", "options": ""}, "They then succeeded with no option"),
        (TOOL_CALLS, "unknown_tool", {"tool": "search"}, "They then used search (2 of 3)."),
        (TOOL_CALLS, "bad_value", {"tool": "search"}, "They then got the call right (2 of 3)."),
        (TOOL_CALLS, "unknown_argument", None, "No corrected call followed. The server may drop"),
    ],
)
def test_what_worked_next_suits_the_mistake(subject, kind, then, sentence):
    row = {"mistake": kind, "then": then, "then_count": 2, "count": 3, "conversations": 3}
    assert "".join(wording.what_worked(row, subject)).startswith(sentence)


def test_hostile_events_stay_text_in_the_page(answers_to):
    events = []
    for day, text in enumerate(HOSTILE.values()):
        for key in run().keys() - {"event", "run_program"}:
            events.append({**run(mistake="unknown_option", name="--json"), key: text})
        events += [{**call(), key: text} for key in call().keys() - {"event"}]
        # A version needs twenty runs to be in a chart.
        events += [run(day=day, version=text)] * 20
        events += [run("ci", ai_agent_operator=text), run(run_program=text)]
    answers = answers_to(events)
    shown = Page(page(answers))
    assert_loads_nothing(shown)
    assert shown.html.replace("\n", "").isprintable()
    assert len(shown.html) < 400_000
    for name in ("markup", "quotes", "constructor", "proto", "format", "jinja", "items"):
        assert f"status {HOSTILE[name]}" in shown.text or f"{HOSTILE[name]} of status" in shown.text
    assert_fits_a_screen(summary(answers, ""))


def test_a_chart_draws_hostile_labels_as_text():
    rate = {"count": 1, "of": 20}
    versions = [{"version": text, "failures": rate, "mistakes": rate} for text in HOSTILE.values()]
    drawn = Page(charts.rates_by_version(versions, width=4000))
    for label in ("constructor", "__proto__", "{} {0} %s", "</svg><", "a\ufffdb"):
        assert label in drawn.text


def with_every_name_as(text, answers):
    """The story's answers, with a text in each of its names and in every warning."""
    names = r'"(shipit|status|migrate|deploy|search|limit|--json|--output|codex|cursor|1\.\d)"'
    changed = json.loads(re.sub(names, lambda old: json.dumps(text + old[1]), json.dumps(answers)))
    many = [f"{text}{number}" for number in range(9)]
    changed.update(other_programs=dict.fromkeys(many, 1), files_without_events=many)
    changed.update(skipped=1, left_out_for_lack_of_time=1)
    changed["runs"].update(unreadable_times=1, unreadable_durations=1)
    return changed


@pytest.mark.parametrize("text", [*HOSTILE.values(), "\ud800"], ids=[*HOSTILE, "surrogate"])
def test_the_summary_fits_a_screen_whatever_the_names(answers, text):
    shown = summary(with_every_name_as(text, answers), "The end.")
    assert_fits_a_screen(shown)
    assert shown.startswith(wording.plain(text)[:10])
    assert "Skipped 1 line" in shown
    assert shown.endswith("The end.")


def test_a_lone_surrogate_and_markup_in_every_name_stay_text(answers):
    shown = Page(page(with_every_name_as("\ud800</title><a href=x>", answers)))
    assert_loads_nothing(shown)
    assert "\ufffd</title><a href=x>shipit: how agents use it" in shown.text
    assert shown.html.replace("\n", "").isprintable()


def test_thousands_of_names_keep_the_page_small(answers_to):
    events = [
        run(f"agent-{n}", f"command-{n}", day=n, version=f"1.{n}", mistake="no_input")
        for n in range(2000)
    ]
    answers = answers_to(events * 2)
    html = page(answers)
    assert len(html) < 250_000
    assert "1,992 more mistakes" in html
    assert_fits_a_screen(summary(answers, ""))
