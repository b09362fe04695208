-- `failure_days`, summed by UTC month. A year of a busy repository has a row for nearly every test
-- on every day, which is too many to sum for a page.
create table failure_months (
    repository_id integer not null,
    -- Its first day.
    month date not null,
    kind text not null,
    name text not null,
    failures integer not null,
    flakes integer not null,
    seconds_lost bigint not null,
    test_failures integer not null,
    test_flakes integer not null,
    test_seconds_lost bigint not null,
    primary key (repository_id, month, kind, name)
);

create function sum_failure_days() returns trigger language plpgsql as $$
begin
    insert into failure_months as months
    values (new.repository_id, date_trunc('month', new.day::timestamp), new.kind, new.name,
            new.failures - coalesce(old.failures, 0),
            new.flakes - coalesce(old.flakes, 0),
            new.seconds_lost - coalesce(old.seconds_lost, 0),
            new.test_failures - coalesce(old.test_failures, 0),
            new.test_flakes - coalesce(old.test_flakes, 0),
            new.test_seconds_lost - coalesce(old.test_seconds_lost, 0))
    on conflict (repository_id, month, kind, name) do update
    set failures = months.failures + excluded.failures,
        flakes = months.flakes + excluded.flakes,
        seconds_lost = months.seconds_lost + excluded.seconds_lost,
        test_failures = months.test_failures + excluded.test_failures,
        test_flakes = months.test_flakes + excluded.test_flakes,
        test_seconds_lost = months.test_seconds_lost + excluded.test_seconds_lost;
    return null;
end $$;
create trigger sum_failure_days after insert or update on failure_days
    for each row execute function sum_failure_days();

insert into failure_months
select repository_id, date_trunc('month', day::timestamp), kind, name, sum(failures), sum(flakes),
       sum(seconds_lost), sum(test_failures), sum(test_flakes), sum(test_seconds_lost)
from failure_days group by 1, 2, 3, 4;
