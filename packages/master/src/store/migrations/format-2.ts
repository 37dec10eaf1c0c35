/** The first released format. Both SQLite and PostgreSQL take these statements as they are. */
export const FORMAT_2 = `
  create table keys (
    id text not null, status text not null, signing_key text not null unique,
    curve_key text not null unique, constraint keys_key primary key (id, status));
  create table key_changes (id text primary key, n integer not null unique);
  create table minions (
    id text primary key, grains bytea not null, pillar bytea, stamp text not null default '');
  -- In the row, the stamp lies behind the pillar, which may be large.
  create index minion_stamps on minions (id, stamp);

  create table jobs (
    jid text primary key, spec bytea not null, created double precision not null,
    deadline double precision not null);
  create table deliveries (
    jid text not null, minion text not null, status text not null, journal text,
    updated double precision not null, value bytea, retcode integer, success integer, "out" text,
    constraint deliveries_key primary key (jid, minion));
  create index open_deliveries on deliveries (minion) where status in ('queued', 'sent', 'running');

  create table masters (
    id text primary key, host text not null, "release" text not null, signing_key text not null,
    started double precision not null, seen double precision not null);
  create table connections (
    minion text primary key, master text not null, journal text not null, "release" text not null,
    since double precision not null);

  create table fired_events (
    minion text not null, token text not null, created double precision not null,
    constraint fired_events_key primary key (minion, token));
  create table listeners (id text primary key, master text not null, tagmatch text not null);
  create table relayed_events (
    listener text not null, sender text not null, n integer not null, news bytea not null,
    constraint relayed_events_key primary key (listener, sender, n));
  create table announced_presence (minions text not null, listed double precision not null);
  create table reactions (
    id text primary key, master text not null, stage text not null, source text not null,
    weight integer not null, work bytea not null);
  create index reactions_in_turn on reactions (master, stage, id);
  create table causes (
    jid text primary key, root text not null, chain bytea not null,
    created double precision not null);
  create table repeat_credits (
    root text primary key, credit double precision not null, created double precision not null);

  create table mine (
    minion text not null, name text not null, revision double precision not null, allow text,
    failed integer not null, size integer not null, value bytea,
    constraint mine_key primary key (minion, name));
  create index mine_changes on mine (name, revision);
  create table mine_clock (
    id integer primary key, revision double precision not null, removed double precision not null);

  create table rollouts (id text primary key, entries integer not null, ended double precision);
  create index rollouts_by_end on rollouts (ended);
  -- A plan can be large, and the row of "rollouts" is rewritten at each step.
  create table rollout_plans (rollout text primary key, "plan" bytea not null);
  create table rollout_log (
    rollout text not null, n integer not null, at double precision not null, jid text,
    entry bytea not null, constraint rollout_log_key primary key (rollout, n));
  create index rollout_jobs on rollout_log (jid);

  create table scheduled_runs (
    minion text not null, token text not null, stored double precision not null,
    constraint scheduled_runs_key primary key (minion, token));
  create index scheduled_runs_by_age on scheduled_runs (minion, stored);
  create table schedule_turns (
    name text not null, master text not null, due double precision not null,
    running integer not null, constraint schedule_turns_key primary key (name, master))`;
