"""The JSON Schemas under schemas/, made from the model. `make schemas` rewrites them."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from ringmaster.model.board import Board
from ringmaster.model.fields import Section
from ringmaster.model.system import System


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """An optional key is left out, not set to null."""
        inner: CoreSchema = schema["schema"]
        return self.generate_inner(inner)

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        """A key that doesn't match is a mistake, not an entry to pass over."""
        result = super().dict_schema(schema)
        for pattern, values in result.pop("patternProperties", {}).items():
            result |= {"propertyNames": {"pattern": pattern}, "additionalProperties": values}
        return result

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        result = super().default_schema(schema)
        if result.get("default") is None:
            result.pop("default", None)
        return result


def _schema_of(model: type[Section]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_ForEditors)
    return {"$schema": _ForEditors.schema_dialect, **schema}


def _system_schema() -> dict[str, Any]:
    """A file with `include` may leave any key to the files that it includes."""
    schema = _schema_of(System)
    one_period = [{"required": ["period"]}, {"required": ["rate"]}]
    schema["$defs"]["Reserve"]["oneOf"] = one_period
    whole_enclave = {"required": schema["$defs"]["Enclave"].pop("required"), "oneOf": one_period}
    schema["if"] = {"required": ["include"]}
    schema["else"] = {
        "required": schema.pop("required"),
        "properties": {"enclaves": {"additionalProperties": whole_enclave}},
    }
    return schema


def schema_files() -> dict[str, str]:
    schemas = {"system.schema.json": _system_schema(), "board.schema.json": _schema_of(Board)}
    return {name: json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
