/** The origin of a store that had keys before origins were noted. */
export const OLDER_FORMAT = 'older format';

export const FORMAT_3 = `
  alter table keys add column kind text not null default 'brine';
  alter table deliveries add column secrets bytea;
  alter table deliveries add column reboot_from text;
  alter table deliveries add column reboot_due double precision;
  create index deliveries_rebooting on deliveries (minion) where reboot_from is not null;
  alter table connections add column address text;
  alter table reactions add column jid text;
  alter table reactions add column lease double precision;
  alter table reactions add column fault text;

  create table approvals (
    id text primary key, grains bytea not null, environments text not null default '{}',
    synced integer not null, changed double precision not null default 0);
  insert into approvals (id, grains, synced) select id, grains, 1 from minions where length(grains) > 0;

  create table revocations (
    uuid text primary key, n integer not null, id text not null, signing_key text not null,
    curve_key text not null, action text not null);
  create index revocations_in_order on revocations (n);
  create table origin (identity text not null);
  insert into origin select '${OLDER_FORMAT}' from keys limit 1;

  create table returner_backlog (
    id text primary key, sink text not null, master text not null, weight integer not null,
    created double precision not null, item bytea not null);
  create index returner_backlog_in_order on returner_backlog (sink, master, id, weight, created);

  create table audit (
    at double precision not null, actor text not null, via text not null, operation text not null,
    subject text not null, refusal text, routine integer not null);
  create index audit_by_age on audit (at);
  create index audit_by_kind_and_age on audit (routine, at)`;
