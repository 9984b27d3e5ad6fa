"""A recursive dataclass from Bedrock, which takes no recursion. Needs boto3, AWS credentials and a region."""

from dataclasses import dataclass

import boto3

import schemaferry as sf


@dataclass
class Task:
    title: str
    subtasks: list["Task"]


adapter = sf.adapt(Task, "bedrock")
client = boto3.client("bedrock-runtime")
response = client.converse(
    modelId="us.anthropic.claude-haiku-5-5",
    messages=[{"role": "user", "content": [{"text": "Break moving house down into tasks."}]}],
    **adapter.output,
)
print(adapter.read(response))
