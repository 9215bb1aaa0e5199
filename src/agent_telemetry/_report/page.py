"""Makes the report's page: one HTML file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from . import charts, wording
from .answers import Answers
from .versions import FEWEST_RUNS


def page(answers: Answers) -> str:
    """The whole page. Jinja escapes every value, so no text from an event becomes markup."""
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["code"] = lambda part: isinstance(part, wording.Code)
    environment.filters["number"] = "{:,}".format
    environment.filters["total"] = lambda counts: sum(counts.values())
    subjects = [each for each in wording.SUBJECTS if answers[each.key]["total"]]
    agents = [name for each in subjects for name in answers[each.key]["agents"]]
    everyone = [name for each in subjects for name in answers[each.key]["by_who"]]
    return environment.get_template("page.html").render(
        answers=answers,
        subjects=subjects,
        colours=charts.colours_of(list(dict.fromkeys(agents)), everyone),
        charts=charts,
        say=wording,
        fewest=FEWEST_RUNS,
    )
