-- The package that a test's name stands for in `failures`: the first in which a test of that name failed.
-- A test of the same name in another package is counted there as `NAME in PACKAGE`.
create table test_packages (
    repository_id integer not null references repositories on delete cascade,
    name text not null,
    package text not null,
    primary key (repository_id, name)
);

insert into test_packages
select distinct on (1, 2) repository_id, test ->> 'name', test ->> 'package'
from builds, jsonb_path_query(explanation, '$.causes[*].tests[*]') test
where explanation is not null and test ->> 'package' is not null
order by 1, 2, created_at;
