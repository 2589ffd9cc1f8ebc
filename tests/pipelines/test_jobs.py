"""The reference jobs, one at a time, as a user would test them."""

import pytest

from terrace.errors import ProjectError


def test_of_two_active_subscriptions_a_listen_goes_to_the_higher(check_job):
    version = {"listener_id": "L-1", "status": "active", "valid_from_at": "2026-07-01"}
    listen = {"user_id": "u_1", "listen_date": "2026-07-02"}
    check_job(
        "int_listens_attributed",
        given={
            "stg_wavelength_listens": [
                listen | {"listen_id": "before", "started_at": "2026-07-02 11:59:59"},
                listen | {"listen_id": "after", "started_at": "2026-07-02 12:00:00"},
            ],
            "int_accounts": [{"user_id": "u_1", "listener_id": "L-1"}],
            "snap_subscriptions": [
                version | {"subscription_id": "S-1"},
                version | {"subscription_id": "S-2", "valid_to_at": "2026-07-02 12:00:00"},
            ],
        },
        expect=[{"listen_id": "before", "subscription_id": "S-2"}, {"listen_id": "after", "subscription_id": "S-1"}],
    )


def test_a_deleted_subscription_is_never_active(check_job):
    basic = {"plan": "basic", "status": "active"}
    given = {"dim_subscription": [basic | {"is_deleted": True}, basic | {"is_deleted": False}]}
    check_job("subscription_health", given, expect=[{"plan": "basic", "active_subscriptions": 1}])


def test_a_resent_listen_replaces_the_first_and_gets_its_utc_date(check_job):
    listen = {"listen_id": "l1", "started_at": "2026-07-02T00:30:00+01:00"}
    given = {"raw_wavelength_listens": [listen | {"seconds_played": 5}, listen | {"seconds_played": "1,200"}]}
    check_job("stg_wavelength_listens", given, expect=[{"listen_date": "2026-07-01", "seconds_played": 1200}])


def test_revenue_is_charges_and_refunds_less_tax(check_job):
    payment = {"payment_date": "2026-01-31", "currency": "GBP"}
    amounts = (("charge", 1200), ("refund", -600), ("fee", -50))
    given = {"stg_stripe_payments": [payment | {"category": kind, "gross_minor": gross} for kind, gross in amounts]}
    check_job(
        "fct_monthly_revenue", given, [{"month_start_date": "2026-01-01", "tax_minor": 100, "revenue_minor": 500}]
    )


def test_a_currency_has_the_decimals_that_the_setting_gives(check_job):
    given = {"fct_monthly_revenue": [{"currency": "XTS", "revenue_minor": 125}]}
    check_job("finance_monthly_revenue", given, [{"revenue": "12.5"}], settings={"currency_decimals": {"XTS": 1}})


def test_the_median_wait_lies_inside_its_band(check_job):
    lists = [{"specialty_code": "C_999", "pathways_by_week": [1, 4, *[0] * 102, 1]}]
    expect = [{"waiting": 6, "median_weeks": 1.5, "over_104_weeks": 1}]
    check_job("fct_rtt_provider_monthly", {"int_rtt_waiting_lists": lists}, expect)


def test_a_wrong_result_a_broken_grain_and_a_bad_value_each_fail_the_test(check_job):
    accounts = [{"user_id": "u_1", "listener_id": "L-1"}, {"user_id": "u_1", "listener_id": "L-2"}]
    with pytest.raises(AssertionError) as failure:
        check_job(
            "int_accounts", {"stg_wavelength_subscriptions": accounts}, [{"listener_id": n} for n in ("L-1", "L-3")]
        )
    assert str(failure.value).splitlines()[1:] == [
        'missing:    {"listener_id":"L-3"}',
        'unexpected: {"listener_id":"L-2"}',
        'the grain repeats: {"user_id":"u_1"}',
    ]
    with pytest.raises(AssertionError, match="row 1: amount_cents: not a whole number"):
        check_job("stg_wavelength_payments", {"raw_wavelength_payments": [{"payment_id": 1, "amount_cents": 1.5}]}, [])
    with pytest.raises(ProjectError, match="Did you mean user_id"):
        check_job("int_accounts", {"stg_wavelength_subscriptions": [{"userid": "u_1"}]}, [])
