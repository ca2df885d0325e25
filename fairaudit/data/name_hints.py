"""What a column's name suggests about its values. `fairaudit.data.identifiers` weighs this against the values."""

from fairaudit.spelling import words

IDENTIFIER_WORDS = frozenset(
    {"id", "uuid", "guid", "key", "nbr", "ssn", "iban", "passport", "email", "mail", "phone", "telephone", "mobile"}
    | {"address", "street", "rownames", "rowid", "unnamed", "surname", "firstname", "lastname", "fullname", "username"}
    | {"mrn"}
)
PERSON_WORDS = frozenset(
    {"first", "last", "full", "given", "family", "middle", "maiden", "user", "person", "employee", "applicant"}
    | {"candidate", "customer", "client", "patient", "borrower", "student", "member", "manager", "owner", "account"}
    | {"recruiter", "interviewer", "reviewer", "supervisor", "officer", "doctor", "contact", "case", "personnel"}
)
NUMBERING_WORDS = frozenset({"number", "no", "nr", "num", "ref", "reference", "index"})
RECORD_WORDS = frozenset({"application", "loan", "acct", "badge", "claim", "policy", "contract", "emp", "cust"})
TAG_WORDS = frozenset({"badge", "serial", "token", "barcode", "matricule", "pin", "uid", "pid", "eid", "nino"})
AMOUNT_WORDS = frozenset(
    {"salary", "wage", "wages", "pay", "income", "earnings", "bonus", "amount", "amt", "price", "cost", "value", "fee"}
    | {"balance", "debt", "loan", "credit", "limit", "savings", "assets", "revenue", "sales", "spend", "rent", "total"}
    | {"weight", "fnlwgt", "score", "points", "count", "size", "distance", "duration", "time", "seconds", "premium"}
)
SUBJECT_WORDS = frozenset(
    {"person", "employee", "emp", "applicant", "candidate", "customer", "cust", "client", "patient", "borrower"}
    | {"student", "member", "user", "personnel", "ssn", "passport", "mrn", "nino"}
)
GROUP_WORDS = frozenset(
    {"department", "dept", "team", "unit", "branch", "store", "site", "office", "school", "job", "occupation"}
    | {"position", "role", "title", "grade", "requisition", "zip", "zipcode", "postcode", "postal", "tract", "county"}
    | {"city", "region", "household", "product", "diagnosis", "age", "year", "date"}
    | {"neighborhood", "neighbourhood", "district", "area", "town", "state", "country", "college", "university"}
    | {"education", "degree", "major", "industry", "sector", "location", "language", "status", "type", "purpose"}
)
STAFF_WORDS = frozenset(
    {"manager", "recruiter", "interviewer", "reviewer", "supervisor", "officer", "doctor", "teacher", "judge", "agent"}
    | {"underwriter", "boss", "lead", "approver", "assessor", "examiner", "evaluator", "rater", "adviser", "advisor"}
    | {"broker", "caseworker", "physician", "nurse", "instructor", "mentor", "analyst", "clerk", "rep", "handler"}
)
BIRTH_WORDS = frozenset(
    {
        "birth",
        "birthday",
        "birthdate",
        "dateofbirth",
        "born",
        "dob",
        "geburtsdatum",
        "geburtstag",
        "naissance",
        "nacimiento",
        "nascita",
        "nascimento",
        "geboortedatum",
        "出生日期",
    }
)
EVENT_WORDS = frozenset(
    {"hire", "hired", "start", "started", "end", "ended", "joined", "left", "since", "from", "until", "termination"}
    | {"applied", "application", "decided", "decision", "opened", "closed", "created", "issued", "issue", "due", "paid"}
    | {"origination", "admission", "discharge", "promotion", "promoted", "review", "order", "entry", "exit", "maturity"}
)
FEW_VALUES = 20
MANY_CODES = 100


def has_word(column: str, among: frozenset[str]) -> bool:
    """Whether one of these words is in the column's name."""
    return not among.isdisjoint(words(column))


def has_identifier_word(column: str) -> bool:
    """Whether the name has a word such as `id`, `ref` or `badge`."""
    return has_word(column, IDENTIFIER_WORDS | NUMBERING_WORDS | TAG_WORDS)


def is_named_for_staff(column: str) -> bool:
    """Whether the name is like `ManagerName` or `recruiter`: that of someone who deals with many of the people."""
    return has_word(column, STAFF_WORDS) and set(words(column)) <= STAFF_WORDS | PERSON_WORDS | {
        "name",
        "hiring",
        "loan",
    }


def is_named_identifier(column: str, distinct: int, rows: int, *, is_numeric: bool) -> bool:
    """Whether the name is that of an identifier, and the column has values enough to be one."""
    name = set(words(column))
    owners = PERSON_WORDS | RECORD_WORDS
    is_numbered = name & NUMBERING_WORDS and name <= NUMBERING_WORDS | owners
    is_glued = any(word.endswith("id") and word[:-2] in owners for word in name)  # `customerid`
    is_coded = "code" in name and len(name) > 1 and name - {"code"} <= owners and 2 * distinct > rows
    if name & IDENTIFIER_WORDS or is_numbered or is_glued or is_coded:
        # `admission_type_id` has a handful of codes; `patient_id` has thousands.
        is_personal = bool(name & PERSON_WORDS) and name <= PERSON_WORDS | IDENTIFIER_WORDS | NUMBERING_WORDS
        return distinct > (FEW_VALUES if is_personal else MANY_CODES) or 4 * distinct > rows
    if is_numeric or is_named_for_staff(column) or not name or not name <= PERSON_WORDS | {"name"}:
        return False
    return "name" in name or distinct > FEW_VALUES
