"""Operations on categories and tags, and their planning, verification, journal and undo."""
