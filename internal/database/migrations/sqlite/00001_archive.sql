-- +goose Up

-- Pegasus's Stampede schema, version 14. It is a projection of event_batch, written and pruned by whole
-- workflows, so it does without Pegasus's foreign keys and most of its indexes. A file that Pegasus made keeps its own.

CREATE TABLE IF NOT EXISTS dbversion (
    id INTEGER PRIMARY KEY,
    version_number INTEGER,
    version TEXT NOT NULL,
    version_timestamp INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS workflow (
    wf_id INTEGER PRIMARY KEY,
    wf_uuid TEXT NOT NULL UNIQUE,
    dag_file_name TEXT,
    "timestamp" NUMERIC,
    submit_hostname TEXT,
    submit_dir TEXT,
    planner_arguments TEXT,
    "user" TEXT,
    grid_dn TEXT,
    planner_version TEXT,
    dax_label TEXT,
    dax_version TEXT,
    dax_file TEXT,
    db_url TEXT,
    parent_wf_id INTEGER,
    root_wf_id INTEGER
);

CREATE TABLE IF NOT EXISTS workflowstate (
    wf_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    "timestamp" NUMERIC NOT NULL,
    restart_count INTEGER NOT NULL,
    status INTEGER,
    reason TEXT,
    PRIMARY KEY (wf_id, state, "timestamp")
);

CREATE TABLE IF NOT EXISTS workflow_meta (
    wf_id INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (wf_id, "key")
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS host (
    host_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    site TEXT NOT NULL,
    hostname TEXT NOT NULL,
    ip TEXT NOT NULL,
    uname TEXT,
    total_memory INTEGER,
    UNIQUE (wf_id, site, hostname, ip)
);

CREATE TABLE IF NOT EXISTS job (
    job_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    exec_job_id TEXT NOT NULL,
    submit_file TEXT NOT NULL,
    type_desc TEXT NOT NULL,
    clustered BOOLEAN NOT NULL,
    max_retries INTEGER NOT NULL,
    executable TEXT NOT NULL,
    argv TEXT,
    task_count INTEGER NOT NULL,
    UNIQUE (wf_id, exec_job_id)
);

CREATE TABLE IF NOT EXISTS job_edge (
    wf_id INTEGER NOT NULL,
    parent_exec_job_id TEXT NOT NULL,
    child_exec_job_id TEXT NOT NULL,
    PRIMARY KEY (wf_id, parent_exec_job_id, child_exec_job_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS task (
    task_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    job_id INTEGER,
    abs_task_id TEXT NOT NULL,
    transformation TEXT NOT NULL,
    argv TEXT,
    type_desc TEXT NOT NULL,
    UNIQUE (wf_id, abs_task_id)
);

CREATE TABLE IF NOT EXISTS task_edge (
    wf_id INTEGER NOT NULL,
    parent_abs_task_id TEXT NOT NULL,
    child_abs_task_id TEXT NOT NULL,
    PRIMARY KEY (wf_id, parent_abs_task_id, child_abs_task_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS task_meta (
    task_id INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (task_id, "key")
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS job_instance (
    job_instance_id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL,
    host_id INTEGER,
    job_submit_seq INTEGER NOT NULL,
    sched_id TEXT,
    site TEXT,
    "user" TEXT,
    work_dir TEXT,
    cluster_start NUMERIC,
    cluster_duration NUMERIC,
    local_duration NUMERIC,
    subwf_id INTEGER,
    stdout_file TEXT,
    stdout_text TEXT,
    stderr_file TEXT,
    stderr_text TEXT,
    stdin_file TEXT,
    multiplier_factor INTEGER NOT NULL,
    exitcode INTEGER,
    UNIQUE (job_id, job_submit_seq)
);

CREATE TABLE IF NOT EXISTS jobstate (
    job_instance_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    "timestamp" NUMERIC NOT NULL,
    jobstate_submit_seq INTEGER NOT NULL,
    reason TEXT,
    PRIMARY KEY (job_instance_id, jobstate_submit_seq, state, "timestamp")
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS invocation (
    invocation_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    job_instance_id INTEGER NOT NULL,
    task_submit_seq INTEGER NOT NULL,
    start_time NUMERIC NOT NULL,
    remote_duration NUMERIC NOT NULL,
    remote_cpu_time NUMERIC,
    exitcode INTEGER NOT NULL,
    transformation TEXT NOT NULL,
    executable TEXT NOT NULL,
    argv TEXT,
    abs_task_id TEXT,
    maxrss INTEGER,
    avg_cpu NUMERIC,
    UNIQUE (job_instance_id, task_submit_seq)
);

CREATE TABLE IF NOT EXISTS integrity (
    integrity_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    job_instance_id INTEGER NOT NULL,
    type TEXT NOT NULL,
    file_type TEXT,
    count INTEGER NOT NULL,
    duration NUMERIC NOT NULL,
    UNIQUE (job_instance_id, type, file_type)
);

CREATE TABLE IF NOT EXISTS tag (
    tag_id INTEGER PRIMARY KEY,
    wf_id INTEGER NOT NULL,
    job_instance_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    UNIQUE (wf_id, job_instance_id)
);

CREATE TABLE IF NOT EXISTS rc_lfn (
    lfn_id INTEGER PRIMARY KEY,
    lfn TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS rc_pfn (
    pfn_id INTEGER PRIMARY KEY,
    lfn_id INTEGER NOT NULL,
    pfn TEXT NOT NULL,
    site TEXT,
    UNIQUE (lfn_id, pfn, site)
);

CREATE TABLE IF NOT EXISTS rc_meta (
    lfn_id INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (lfn_id, "key")
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS workflow_files (
    wf_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    lfn_id INTEGER NOT NULL,
    file_type TEXT,
    PRIMARY KEY (wf_id, task_id, lfn_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS master_workflow (
    wf_id INTEGER PRIMARY KEY,
    wf_uuid TEXT NOT NULL UNIQUE,
    dax_label TEXT,
    dax_version TEXT,
    dax_file TEXT,
    dag_file_name TEXT,
    "timestamp" NUMERIC,
    submit_hostname TEXT,
    submit_dir TEXT,
    planner_arguments TEXT,
    "user" TEXT,
    grid_dn TEXT,
    planner_version TEXT,
    db_url TEXT,
    archived BOOLEAN NOT NULL
);

CREATE TABLE IF NOT EXISTS master_workflowstate (
    wf_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    "timestamp" NUMERIC NOT NULL,
    restart_count INTEGER NOT NULL,
    status INTEGER,
    reason TEXT,
    PRIMARY KEY (wf_id, state, "timestamp")
);

CREATE TABLE IF NOT EXISTS ensemble (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    created DATETIME NOT NULL,
    updated DATETIME NOT NULL,
    state TEXT NOT NULL,
    max_running INTEGER NOT NULL,
    max_planning INTEGER NOT NULL,
    username TEXT NOT NULL,
    UNIQUE (name, username)
);

CREATE TABLE IF NOT EXISTS ensemble_workflow (
    id INTEGER PRIMARY KEY,
    ensemble_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    basedir TEXT NOT NULL,
    created DATETIME NOT NULL,
    updated DATETIME NOT NULL,
    state TEXT NOT NULL,
    priority INTEGER NOT NULL,
    wf_uuid TEXT,
    submitdir TEXT,
    plan_command TEXT NOT NULL,
    UNIQUE (ensemble_id, name)
);

-- What Pegasus's columns lose.
ALTER TABLE job_instance ADD COLUMN outcome TEXT;
ALTER TABLE job_instance ADD COLUMN failed_stage TEXT;
ALTER TABLE job_instance ADD COLUMN program_exit_code INTEGER;
ALTER TABLE job_instance ADD COLUMN program_signal INTEGER;
ALTER TABLE job_instance ADD COLUMN exec_host TEXT;

-- Two workflows may each have a file of one name.
ALTER TABLE rc_lfn ADD COLUMN wf_id INTEGER;
CREATE UNIQUE INDEX rc_lfn_by_workflow ON rc_lfn (wf_id, lfn);

CREATE INDEX workflow_by_root ON workflow (root_wf_id);

-- One row. Writers lock it, so revisions rise in the order of commits.
CREATE TABLE archive_state (
    revision INTEGER NOT NULL,
    adopted BOOLEAN NOT NULL -- Pegasus made this database
);
INSERT INTO archive_state SELECT 0, EXISTS (SELECT 1 FROM dbversion);

INSERT INTO dbversion (version_number, version, version_timestamp)
SELECT 14, '14', unixepoch() WHERE NOT EXISTS (SELECT 1 FROM dbversion);

CREATE TABLE workflow_root (
    id TEXT NOT NULL PRIMARY KEY,
    revision INTEGER NOT NULL,  -- of the latest change in the family
    begun INTEGER NOT NULL,     -- the revision since which the family's record has only grown
    last_event INTEGER NOT NULL -- epoch seconds
);
CREATE INDEX workflow_root_by_revision ON workflow_root (revision);

-- How far each workflow has been stored.
CREATE TABLE event_stream (
    wf_uuid TEXT NOT NULL PRIMARY KEY,
    root_id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    log_offset INTEGER NOT NULL,
    log_index INTEGER NOT NULL,
    headless BOOLEAN NOT NULL -- its record lacks the start of its log
);
CREATE INDEX event_stream_by_root ON event_stream (root_id);

-- The record: each row holds consecutive events of one workflow.
CREATE TABLE event_batch (
    revision INTEGER PRIMARY KEY,
    wf_uuid TEXT NOT NULL,
    root_id TEXT NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX event_batch_by_root ON event_batch (root_id, revision);

-- Events that have no position are known by their content.
CREATE TABLE event_digest (
    wf_id INTEGER NOT NULL,
    digest BLOB NOT NULL,
    PRIMARY KEY (wf_id, digest)
) WITHOUT ROWID;
