"""Schemas in the shape of a pipeline that read CVs, and broke in production."""

import schemaferry as sf

TEXT = {"type": "string"}
LIST = {"type": "array", "items": TEXT}

V18 = [
    *("first_name", "last_name", "role_code", "contacts", "nationalities", "date_of_birth", "work_history"),
    *("certifications", "documents", "education", "languages", "address", "home_airport", "department"),
]
V19 = [
    *("first_name", "last_name", "date_of_birth", "nationalities", "contacts", "work_history", "certifications"),
    *("education", "documents", "languages", "address", "home_airport", "department", "role_code"),
]


def described(text, schema=TEXT):
    return {**schema, "description": text}


def with_role(role, schema=TEXT):
    return {**schema, "x-role": role}


def needing(*names):
    return {**TEXT, "x-depends-on": list(names)}


def record(required=None, /, **properties):
    return {"type": "object", "properties": properties, "required": list(properties) if required is None else required}


def tool(schema, name="file_it"):
    return {"name": name, "description": "Files it.", "inputSchema": schema}


def choice(count, stem="v"):
    return {"type": "string", "enum": [f"{stem}{number}" for number in range(count)]}


def cv(required, role_code, department):
    """`role_code` is twelfth in `properties`, whatever `required` says."""
    job = record(title=choice(143, "L"), employer=described("The name of the employer, and its address if given."))
    return record(
        list(required),
        first_name=described("Given name, as it stands in the documents."),
        last_name=described("Family name. Never repeat the first name."),
        date_of_birth=described("Date of birth, from the identity documents."),
        nationalities=described("Countries of citizenship, not languages.", LIST),
        contacts=described("Phone numbers and each email address.", LIST),
        work_history=described("Jobs, newest first, with title and department.", {"type": "array", "items": job}),
        certifications=described("Licences and courses outside formal education.", LIST),
        documents=described("Passports and visas.", LIST),
        education=described("Schools and degrees, with the languages of teaching.", LIST),
        languages=LIST,
        address=described("Postal address, used to find the home airport."),
        role_code=described(role_code, choice(143, "L")),
        home_airport=described("The airport nearest to the address."),
        department=described(department, {"type": "string", "enum": ["Technical", "Operations"]}),
    )


def v18(role_code="Priority 1: the post applied for. Priority 2: the title of the newest work_history entry."):
    return cv(V18, role_code, "Classify from the stated role_code.")


def v19(department="Classify from the work history above."):
    return cv(V19, "Prefer the post applied for. Else take the first title in work_history, written above.", department)


def findings(source, prefix="", targets="gemini", **options):
    found = sf.check(source, targets, **options).diagnostics
    return [each for each in found if each.code.startswith(prefix) and each.severity != "info"]


def codes(source, prefix="order/", **options):
    return [each.code for each in findings(source, prefix, **options)]
