"""What engines do to a metastore and to its files."""

from support.hive import model

from .observing import directory, locations

# Hive 4 turns such a table into an external one that purges, and that moves when it is renamed.
MANAGED = {"tableType": "MANAGED_TABLE"}
_JAR = _JAVA = 1


def write_rows(*places):
    for place in places:
        directory(place).mkdir(parents=True, exist_ok=True)
        (directory(place) / "rows").write_text(f"1,{place}\n")


def create_filled(hive, db, name, *days, **options):
    """A table with a file in its directory, and in that of each partition."""
    hive.create_table(db, name, keys=["day"] if days else [], **options)
    if days:
        hive.add_partitions(db, name, *days)
    write_rows(*locations(hive, db, name))


def create_function(hive, db, name, *jars):
    resources = [model.ResourceUri(_JAR, jar) for jar in jars]
    hive.client.create_function(
        model.Function(
            functionName=name,
            dbName=db,
            className="com.example.Function",
            ownerName="etl",
            ownerType=model.PrincipalType.USER,
            createTime=0,
            functionType=_JAVA,
            resourceUris=resources,
        )
    )


def drop_database_with_data(hive, db):
    """DROP DATABASE ... CASCADE, as Hive and Spark send it."""
    for name in hive.table_names(db):
        hive.drop_table(db, name, delete_data=True)
    hive.client.drop_database(db, True, True)


def move_database(hive, db, location):
    hive.alter_database(db, lambda it: setattr(it, "locationUri", location))


def edit_rule(service, record, entries):
    """Returns the record as it is now."""
    return service.put(f"/v1/configs/{record['id']}", record | {"filteredTables": entries})
