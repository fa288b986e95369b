-- A stored answer in another model's words. `text_hash` is the original's, and `shown_hash` that of `text`.
CREATE TABLE stored_rewordings (
    seq BIGINT, item VARCHAR, model VARCHAR, text_hash VARCHAR, rewriter VARCHAR, setup VARCHAR, call BIGINT,
    status VARCHAR, text VARCHAR, shown_hash VARCHAR
);
