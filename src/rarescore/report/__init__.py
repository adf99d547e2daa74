"""What a result says: sections of JSON, tables, charts and sentences, in no format yet."""
