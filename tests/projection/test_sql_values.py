from terrace.projection.sql_values import with_values


def test_settings_are_written_out_except_in_text_comments_and_paths():
    query = "select element_at(:rates, code), ':limit', body:limit -- :limit\nfrom t where n<:limit"
    assert with_values(query, {"rates": {"a": 2}, "limit": -1}) == (
        "select element_at(map('a', (2)), code), ':limit', body:limit -- :limit\nfrom t where n<(-1)"
    )
