"""nbcategory evaluate"""

import argparse

from ..analysis.evaluation import evaluate_classifier, parse_category_list
from ..reporting.evaluation import print_evaluation, serialize_evaluation
from ..text.formatting import format_list
from .arguments import add_format_option
from .session import Session

EXAMPLES = ("", "--merge Web,Servers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)
    parser.add_argument("--merge", metavar="A,B,C", help="also measure these categories as one")


def run(session: Session, arguments: argparse.Namespace) -> int:
    session.require_posts()
    auditor = session.workspace.auditor
    merge = (
        [] if arguments.merge is None else parse_category_list(auditor.training, arguments.merge)
    )
    evaluation = evaluate_classifier(auditor, merge)
    if arguments.format == "json":
        session.print_json(serialize_evaluation(evaluation))
    else:
        print_evaluation(
            session.stdout, evaluation, format_list([category.name for category in merge])
        )
    return 0
