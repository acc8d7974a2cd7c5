"""Uses the generated client beyond what docs/python.md shows."""

import importlib
import os
import pkgutil

import assay_client
import httpx
from assay_client import AuthenticatedClient, models
from assay_client.api.evaluations import (
    get_v1_evaluations,
    get_v1_evaluations_export,
    get_v1_evaluations_id,
    post_v1_evaluations,
)
from assay_client.api.reviews import post_v1_reviews

client = AuthenticatedClient(os.environ["ASSAY_URL"], token=os.environ["ASSAY_API_KEY"])
subject = models.Subject(output="Until six.")


def judge(model="judge", **fields):
    criteria = [models.FlatRubricCriteriaItem(id="clear", description="It is easy to follow.")]
    request = models.EvaluationRequest(
        rubric=models.FlatRubric(name="Clear", criteria=criteria),
        subject=subject,
        settings=models.Settings(model=model),
        **fields,
    )
    return post_v1_evaluations.sync(client=client, body=request)


def test_every_operation_has_a_module_that_loads():
    paths = httpx.get(f"{os.environ['ASSAY_URL']}/openapi.json").json()["paths"]
    found = pkgutil.walk_packages(assay_client.__path__, "assay_client.")
    modules = [importlib.import_module(one.name) for one in found if ".api." in one.name]
    operations = [module for module in modules if hasattr(module, "sync_detailed")]
    assert len(operations) == sum(len(methods) for methods in paths.values())


def test_a_failed_verdict_is_read_back_with_no_score():
    reply = judge(model="broken")
    assert isinstance(reply, models.CouldNotJudge)
    stored = get_v1_evaluations_id.sync(reply.evaluation.id, client=client)
    assert (stored.status, stored.score, stored.passed) == ("Failed", None, None)
    assert stored.error.code == reply.error.code


def test_a_list_is_filtered_by_metadata_and_paged():
    tags = models.EvaluationRequestMetadata.from_dict({"team": "shop"})
    made = [judge(model="other", metadata=tags).id for _ in range(2)]
    judge(model="other")
    wanted = models.GetV1EvaluationsMetadata.from_dict({"metadata.team": "shop"})
    first = get_v1_evaluations.sync(client=client, metadata=wanted, limit=1)
    rest = get_v1_evaluations.sync(client=client, metadata=wanted, cursor=first.next_cursor)
    assert [one.id for one in first.items + rest.items] == made[::-1]
    assert rest.next_cursor is None


def test_an_export_is_text():
    verdict = judge(model="other")
    assert verdict.id in get_v1_evaluations_export.sync(client=client)


def test_a_review_takes_a_typed_subject():
    keys = ["supported", "noFabrication", "calibrated"]
    review = models.PostV1ReviewsBody(
        rubric="builtin:groundedness",
        reviewer="Ada",
        subject=models.Subject(output="Until six.", context="We close at six."),
        answers=[models.Answer(key=key, value=5) for key in keys],
    )
    assert post_v1_reviews.sync(client=client, body=review).passed is True


def test_a_refusal_names_the_field():
    reply = judge(pass_threshold=7)
    assert isinstance(reply, models.Error)
    assert reply.error.code == "invalid_request"
    assert [problem.path for problem in reply.error.problems] == ["passThreshold"]
