export interface Place {
  readonly table: string;
  readonly chain: string;
}

export interface Chain {
  /** Only a chain that is attached to a hook has one. */
  readonly policy?: string;
}

/** One address family of iptables or nftables. The tool itself compares rules. */
export interface Firewall<Rule> {
  readonly tool: 'iptables' | 'nftables';
  /** As the user named it. */
  readonly family: string;
  chain(place: Place): Promise<Chain | undefined>;
  /** In one chain, or in the whole table. */
  countRules(table: string, chain?: string): Promise<number>;
  has(place: Place, rule: Rule): Promise<boolean>;
  append(place: Place, rule: Rule): Promise<void>;
  insert(place: Place, rule: Rule, position?: number): Promise<void>;
  /** Removes every copy. */
  remove(place: Place, rule: Rule): Promise<void>;
  removeAt(place: Place, position: number): Promise<void>;
  removeChain(place: Place): Promise<void>;
  setPolicy(place: Place, policy: string): Promise<void>;
  flush(table: string, chain?: string): Promise<void>;
  /** The running rules as the file that would restore them. */
  snapshot(path?: string): Promise<Snapshot>;
}

export interface Snapshot {
  readonly path: string;
  readonly text: string;
  /** The file that nft loads at boot, which has to include `path`. */
  readonly loadedBy?: string;
}
