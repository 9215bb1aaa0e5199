"""The CI providers, each with the marker that only its own builds have."""

from .entry import Marker

# The first match wins. Gitea and Forgejo set GitHub's variable too, so they come before it.
CI_PROVIDERS: dict[Marker, str] = {
    "FORGEJO_ACTIONS": "forgejo-actions",
    "GITEA_ACTIONS": "gitea-actions",
    "GITHUB_ACTIONS": "github-actions",
    "GITLAB_CI": "gitlab",
    "CIRCLECI": "circleci",
    "BUILDKITE": "buildkite",
    ("JENKINS_URL", "BUILD_ID"): "jenkins",  # The address alone is a setting of Jenkins' CLI.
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
    "BAMBOO_PLANKEY": "bamboo",  # On Windows, Python gives every name in capitals.
    "GO_PIPELINE_LABEL": "gocd",
    "CF_BUILD_ID": "codefresh",
    "CI_XCODE_PROJECT": "xcode-cloud",
    "CM_BUILD_ID": "codemagic",
    "HARNESS_BUILD_ID": "harness",
    "BUDDY_WORKSPACE_ID": "buddy",
    "PROW_JOB_ID": "prow",
    "CI_NAME=sourcehut": "sourcehut",
}
