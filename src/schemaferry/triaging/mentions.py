"""The place that an error names, in each provider's spelling."""

from __future__ import annotations

import re

_STEPS = r"(?:\.[\w$@-]++|\[[^\[\]]{0,200}\])*+"
_INDEX = r"(?:\[\d{1,6}\]|\.\d{1,6})"
SCHEMA_PATH = re.compile(
    rf"""(?: function_?declarations {_INDEX}?
           | \b(?:tools|functions) {_INDEX} (?= \.(?:function|custom|tool_?spec|input_?schema|parameters|name|description)\b )
           | response_?(?:json_?)?schema (?= [.\['"] )
           | \b(?: output_?format | output_?config\.format | text\.format | response_?format(?:\.json_?schema|\.text)? )
             \.(?:schema|name)\b
           | \binput_?schema (?= \. )
           | \bparameters (?= \.properties\b )
           | \$ (?= \.(?:properties|\$defs)\b )
         ) {_STEPS}
       | \bcontext=\( [^()]{{0,1000}} \)
    """,
    re.VERBOSE | re.IGNORECASE,
)
REQUEST_PATH = re.compile(
    rf"\b(?:(?:messages|contents|input|system){_INDEX}|(?:generation_?config|GenerateContentRequest)(?=\.[a-z_]++[ :'])){_STEPS}"
)
