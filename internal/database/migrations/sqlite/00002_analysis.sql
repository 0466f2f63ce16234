-- +goose Up
-- What the analysis servers store. Times are microseconds since 1970, and 0 for none.

-- The latest analysis of each root workflow.
CREATE TABLE analysis (
    root_id TEXT NOT NULL PRIMARY KEY REFERENCES workflow_root (id) ON DELETE CASCADE,
    revision BIGINT NOT NULL,    -- of the events that it rests on
    analyser TEXT NOT NULL,      -- the release and the model
    analysed_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,      -- when time alone will change it
    suspected BOOLEAN NOT NULL,
    standing SMALLINT NOT NULL,  -- its group in the list, trouble first
    started_at BIGINT NOT NULL,
    status TEXT NOT NULL,
    health TEXT NOT NULL,
    name TEXT NOT NULL,
    user_name TEXT NOT NULL,
    search TEXT NOT NULL,
    unreadable BIGINT NOT NULL,
    first_seen BIGINT NOT NULL,
    followed BOOLEAN NOT NULL,   -- it is live, and not being replayed
    told_health TEXT NOT NULL,   -- as of the last alert, or of history
    told_causes TEXT NOT NULL,
    summary TEXT NOT NULL        -- JSON
);
CREATE INDEX analysis_in_order ON analysis (standing, started_at DESC, root_id);
CREATE INDEX analysis_totals ON analysis (standing, health, unreadable);

CREATE TABLE analysis_report (
    root_id TEXT NOT NULL PRIMARY KEY REFERENCES workflow_root (id) ON DELETE CASCADE,
    report BLOB NOT NULL -- JSON
);

-- The root of each sub-workflow.
CREATE TABLE analysis_member (
    workflow_id TEXT NOT NULL PRIMARY KEY,
    root_id TEXT NOT NULL REFERENCES workflow_root (id) ON DELETE CASCADE
);
CREATE INDEX analysis_member_by_root ON analysis_member (root_id);

-- Each host's record in each root workflow.
CREATE TABLE analysis_host (
    root_id TEXT NOT NULL REFERENCES workflow_root (id) ON DELETE CASCADE,
    host TEXT NOT NULL,
    site TEXT NOT NULL,
    user_name TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    expected_failures DOUBLE PRECISION NOT NULL,
    verdict TEXT NOT NULL,
    evidence TEXT NOT NULL,
    last_seen BIGINT NOT NULL,
    PRIMARY KEY (root_id, host)
);
CREATE INDEX analysis_host_by_host ON analysis_host (host);

-- The hosts that have to be judged again.
CREATE TABLE analysis_host_change (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    live BOOLEAN NOT NULL,
    accused BOOLEAN NOT NULL
);
CREATE INDEX analysis_host_change_accused ON analysis_host_change (host) WHERE accused;

-- Pruning a workflow changes the record of its hosts.
-- +goose StatementBegin
CREATE TRIGGER analysis_host_deleted AFTER DELETE ON analysis_host BEGIN
    INSERT INTO analysis_host_change (host, live, accused) VALUES (OLD.host, FALSE, FALSE);
END;
-- +goose StatementEnd

-- Each host's record across workflows.
CREATE TABLE analysis_host_record (
    name TEXT NOT NULL PRIMARY KEY,
    severity SMALLINT NOT NULL, -- of its verdict, the worst first
    failures BIGINT NOT NULL,
    state TEXT NOT NULL,
    search TEXT NOT NULL,
    live BOOLEAN NOT NULL,
    due_at BIGINT NOT NULL,
    record TEXT NOT NULL,       -- JSON
    cycle TEXT NOT NULL         -- JSON
);
CREATE INDEX analysis_host_record_in_order ON analysis_host_record (severity, failures DESC, name);
CREATE INDEX analysis_host_record_due ON analysis_host_record (due_at) WHERE due_at > 0;

CREATE TABLE analysis_alert (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    alert_id TEXT NOT NULL UNIQUE,
    root_id TEXT REFERENCES workflow_root (id) ON DELETE CASCADE,
    host TEXT NOT NULL,
    alert TEXT NOT NULL -- JSON
);
CREATE INDEX analysis_alert_by_root ON analysis_alert (root_id, seq);
CREATE INDEX analysis_alert_by_host ON analysis_alert (host, seq);

-- Alerts and events that have yet to be delivered.
CREATE TABLE analysis_outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    outlet TEXT NOT NULL,
    message BLOB NOT NULL
);
CREATE INDEX analysis_outbox_by_outlet ON analysis_outbox (outlet, seq);
