"""JSON, YAML and XML, less what lets a small file become a vast one. Each raises ValueError."""

import json
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

import yaml

_DEEPEST = 50


def parse_json(text: bytes) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # half a character could never be saved
        return value
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def parse_yaml(text: bytes) -> Any:
    """The first document, with every value as text."""
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
                raise ValueError("it has an alias, or is nested too deeply")
            if isinstance(event, yaml.DocumentEndEvent):
                break
        return next(yaml.load_all(text, yaml.BaseLoader), None)
    except (yaml.YAMLError, OverflowError) as error:
        raise ValueError(error) from error


def parse_xml(text: bytes) -> Element:
    try:
        return fromstring(text, XMLParser(target=_WithoutEntities()))
    except (ParseError, LookupError) as error:
        raise ValueError(error) from error


class _WithoutEntities(TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise ValueError("it declares a document type, which may hold entities")
