"""The one shape that formats give and all else takes."""
