"""Continuous integration, by each provider's own variable."""

from __future__ import annotations

from .values import is_set, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Environment

# Gitea and Forgejo set GitHub's variable too, so they come before it.
PROVIDERS = {
    "FORGEJO_ACTIONS": "forgejo-actions",
    "GITEA_ACTIONS": "gitea-actions",
    "GITHUB_ACTIONS": "github-actions",
    "GITLAB_CI": "gitlab",
    "CIRCLECI": "circleci",
    "BUILDKITE": "buildkite",
    "JENKINS_URL": "jenkins",
    "TF_BUILD": "azure-pipelines",
    "TEAMCITY_VERSION": "teamcity",
    "TRAVIS": "travis",
    "BITBUCKET_BUILD_NUMBER": "bitbucket",
    "BITBUCKET_COMMIT": "bitbucket",
    "CODEBUILD_BUILD_ID": "aws-codebuild",
    "CODEBUILD_BUILD_ARN": "aws-codebuild",
    "BUILDER_OUTPUT": "google-cloud-build",
    "APPVEYOR": "appveyor",
    "CI=woodpecker": "woodpecker",
    "DRONE": "drone",
    "SEMAPHORE": "semaphore",
    "CIRRUS_CI": "cirrus",
    "BITRISE_IO": "bitrise",
    "bamboo_planKey": "bamboo",
    "GO_PIPELINE_LABEL": "gocd",
    "CF_BUILD_ID": "codefresh",
    "CI_XCODE_PROJECT": "xcode-cloud",
    "CM_BUILD_ID": "codemagic",
    "HARNESS_BUILD_ID": "harness",
    "BUDDY_WORKSPACE_ID": "buddy",
    "PROW_JOB_ID": "prow",
    "CI_NAME=sourcehut": "sourcehut",
}


def find_ci(environ: Environment, *, agent_sets_ci: bool) -> tuple[bool, str | None]:
    """Whether this is CI, and whose."""
    for marker, provider in PROVIDERS.items():
        if matches(marker, environ):
            return True, provider
    return is_set(environ.get("CI")) and not agent_sets_ci, None
