-- What the RBAC check shows on each commit. GitHub keeps checks by commit, so all the pull requests
-- with one head share a row.
create table check_runs (
    repository_id integer not null references repositories,
    commit text not null,
    -- Our own name for the latest run, by which we find it again if GitHub's reply is lost.
    external_id text not null,
    -- Null for a commit status, and until GitHub has replied.
    github_id bigint,
    -- The check whose verdict is shown. Null while there is none.
    check_id bigint,
    -- What the title says beside the verdict, or in place of one.
    note text not null,
    complete boolean not null,
    -- Whether GitHub is known to show all this.
    confirmed boolean not null,
    updated_at timestamptz not null default now(),
    primary key (repository_id, commit)
);

create index open_pull_requests_of_commit on pull_requests (repository_id, head_commit) where open;

insert into check_runs (repository_id, commit, external_id, check_id, note, complete, confirmed, updated_at)
select distinct on (c.repository_id, c.commit) c.repository_id, c.commit, '', c.id, '', true, true, c.created_at
from pull_requests pull
join checks c on (c.repository_id, c.pull_request, c.commit) = (pull.repository_id, pull.number, pull.head_commit)
where pull.open and c.published
order by c.repository_id, c.commit, c.id desc;

-- What the latest webhook said about each pull request. GitHub's API can lag behind it.
create table announcements (
    repository_id integer not null references repositories,
    pull_request bigint not null,
    head_commit text not null,
    -- The head that a push replaced.
    previous_commit text,
    base_branch text not null,
    open boolean not null,
    -- By GitHub's clock.
    happened_at timestamptz not null,
    received_at timestamptz not null,
    primary key (repository_id, pull_request)
);

-- The entries of merge queues. Each is a commit that adds one pull request to its parent.
create table merge_groups (
    repository_id integer not null references repositories,
    head_commit text not null,
    head_branch text not null,
    -- The tip of the base branch, or the head of the entry before this one.
    parent_commit text not null,
    base_branch text not null,
    pull_request bigint not null,
    open boolean not null,
    -- The description of the review status that GitHub is known to show.
    review_status text,
    created_at timestamptz not null default now(),
    primary key (repository_id, head_commit)
);
