-- How to install what a passing build made, as its comment and its page show it.
alter table builds add column install jsonb;

-- What rendering has proved about the packages of a commit. It is only a cache.
create table install_recipes (
    repository_id integer not null references repositories,
    commit text not null,
    recipes jsonb not null,
    created_at timestamptz not null default now(),
    primary key (repository_id, commit)
);
