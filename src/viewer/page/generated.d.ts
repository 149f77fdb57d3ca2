// Generated from the Rust types in src/viewer by `FOGLINE_UPDATE_TYPES=1 cargo test --lib typescript`.

export type Action = { "order": Order } | { "sit": { nation: number, password: string, } } | { "observe": number | null } | { "withdraw": null } | { "name": string } | { "ready": boolean } | { "set": [string, string] } | { "hideHints": null } | { "start": null } | { "takeOver": null } | { "pause": boolean } | { "speed": number } | { "say": string } | { "admit": number } | { "remove": number } | { "resetSeat": number } | { "save": string } | { "seek": number } | { "watch": number | null };

export type ApiRequest = "atlas" | "image" | "shelf" | { "look": StateQuery } | { "act": [number, Action] } | { "wish": OpenRequest };

export type ArmyMarker = { id: number, owner: number, province: number,
/**
 * The lowest and highest estimates of the army's size.
 */
men: [number, number], isSeen: boolean, isFighting: boolean, isBesieging: boolean, morale: number | null, route: Array<number>,
/**
 * The tick at which the army set out for its next province (an estimate), and the tick of its arrival.
 */
leg: [number, number] | null, };

export type Atlas = { width: number, height: number, provinces: Array<AtlasProvince>, nations: Array<AtlasNation>,
/**
 * The names of the terrains, which provinces refer to by index.
 */
terrains: Array<string>, };

export type AtlasNation = { tag: string, name: string, colour: [number, number, number], };

export type AtlasProvince = { name: string, kind: Surface, terrain: number, centre: [number, number] | null, pixels: number, neighbours: Array<number>, };

export type Button = { label: string, price: string | null, order: Order,
/**
 * Why the order would be refused.
 */
refusal: string | null,
/**
 * A question to be confirmed first.
 */
warning: string | null,
/**
 * What the order would do.
 */
tip: Array<Line>, };

export type Closing = { title: string, tone: Tone, text: string,
/**
 * The score that wins, or zero.
 */
goal: number, curves: Array<Curve>,
/**
 * The dates at the two ends of the chart.
 */
dates: [string, string],
/**
 * Whether the rules have ended the match. If not, it goes on without the player's nation.
 */
hasEnded: boolean,
/**
 * Why the replay cannot be shown, if it cannot.
 */
noReplay: string | null, };

/**
 * One nation's scores, each with its tick.
 */
export type Curve = { nation: number, points: Array<[number, number]>, };

export type FileType = "save" | "replay";

/**
 * What a panel is about.
 */
export type Focus = { "province": number } | { "nation": number } | { "army": number } | { "decisions": null } | { "news": null };

export type Line = { label: string, value: string, tone: Tone,
/**
 * Small print beneath the line.
 */
note: string | null, flag: number | null,
/**
 * What a click on the line opens.
 */
focus: Focus | null,
/**
 * The line's tooltip. For a line inside a tooltip, these are indented beneath it.
 */
tip: Array<Line>, buttons: Array<Button>, };

export type MemberInfo = { id: number, name: string, nation: number | null, role: string, isReady: boolean, isSelf: boolean,
/**
 * Whether the member waits for the host's consent.
 */
isWaiting: boolean, isHost: boolean,
/**
 * For the host, what keeps the member from playing, such as "Joining".
 */
trouble: string | null,
/**
 * For the host, the member's round trip in milliseconds, the share of its datagrams that are lost, and the bytes
 * that it is sent in a second.
 */
link: [number, number, number] | null, };

export type Notification = { serial: number,
/**
 * Who said it, for chat.
 */
speaker: string | null,
/**
 * When it happened, for news. Only news is listed in the log.
 */
date: string | null, text: string, tone: Tone,
/**
 * Where it happened.
 */
focus: Focus | null, };

/**
 * Something to open in place of the present match. A file is named as in the list of saved matches.
 */
export type OpenRequest = { "host": { save: string | null, isPublic: boolean, } } | { "join": { address: string, name: string, password: string, } } | { "replay": string } | { "lastReplay": null };

export type Order = { "recruit": { province: number, regiments: number, } } | { "disband": number } | { "move": { army: number, to: number, isQueued: boolean, } } | { "halt": number } | { "develop": { province: number, aspect: number, } } | { "colonise": number } | { "rename": { province: number, name: string, } } | { "switch": { effect: string, entity: number, isOn: boolean, } } | { "declareWar": number } | { "propose": [number, string] } | { "accept": [number, string] } | { "decline": number } | { "breakAlliance": number } | { "sendEnvoy": number } | { "spy": number } | "stabilise" | { "decide": string } | { "answer": { number: number, option: number | null, } };

export type PageState = { epoch: number, revision: number, notes: Array<Notification>,
/**
 * The provinces that have changed since the page's revision.
 */
lands: Array<ProvinceState>, armies: Array<ArmyMarker>, date: string | null,
/**
 * The nation whose knowledge this is.
 */
viewer: number | null,
/**
 * Each nation that bears the name and colour of another in the atlas, and that other.
 */
aliases: Array<[number, number]>, gauges: Array<Line>, outline: Panel | null, event: Panel | null, panel: Panel | null, hover: Panel | null, route: RoutePreview | null,
/**
 * In a replay of what a nation knew, the map as it really was.
 */
truth: Truth | null, stage: Phase, canCommand: boolean,
/**
 * Whether the player has a seat or watches.
 */
hasRole: boolean, hasStarted: boolean, canSave: boolean,
/**
 * Whether this process hosts the match, and so sets the speed.
 */
isHost: boolean, tick: number,
/**
 * Zero while the clock is stopped.
 */
ticksPerSecond: number, daysPerSecond: number, isPaused: boolean,
/**
 * Who has stopped the clock, and why.
 */
pause: string | null,
/**
 * Why the player cannot stop or restart the clock.
 */
noPause: string | null,
/**
 * A banner, such as "Reconnecting".
 */
notice: string | null,
/**
 * Whether a request for a role waits for the host, and can be withdrawn.
 */
isWaiting: boolean,
/**
 * The nation whose seat has just asked for its password.
 */
needsPassword: number | null,
/**
 * Whether this process could be sent the whole world.
 */
canOversee: boolean,
/**
 * Whether other computers can reach this host.
 */
isPublic: boolean,
/**
 * In the lobby of a match that has been played before, its date.
 */
resumesOn: string | null, settings: Array<SettingInfo>,
/**
 * Whether this process can still change the settings.
 */
canSet: boolean,
/**
 * For the host, the seats whose owners are away.
 */
absent: Array<SeatInfo>, closing: Closing | null, parting: Parting | null,
/**
 * Whether this process waits for the player to confirm that no other process hosts the match.
 */
canTakeOver: boolean,
/**
 * The round trip in milliseconds, and the bytes received in a second.
 */
link: [number, number] | null, invitation: string | null, members: Array<MemberInfo>,
/**
 * Predicted armies that the server has named: each old id, and its new one.
 */
renamed: Array<[number, number]>,
/**
 * A replay's first tick, the one that is sought, and its last.
 */
span: [number, number, number] | null, };

export type Panel = { title: string, text: string,
/**
 * The nation whose colour the panel has.
 */
flag: number | null,
/**
 * The province that the panel's rename button applies to.
 */
renames: number | null, sections: Array<Section>, };

/**
 * Why the player is out of a match.
 */
export type Parting = { text: string,
/**
 * Whether joining again with the server's password would help.
 */
needsPassword: boolean, };

export type Phase = "menu" | "lobby" | "playing" | "replay";

export type ProvinceState = { province: number, owner: number | null, controller: number | null, development: number, isCapital: boolean, isSeen: boolean,
/**
 * The tick at which the province was last seen, if it is remembered and out of sight.
 */
remembered: number | null,
/**
 * The player's own name for it.
 */
name: string | null, };

export type RoutePreview = {
/**
 * The route, from the province where it would start. It has no provinces if there is no way.
 */
provinces: Array<number>, text: string, };

export type SavedFile = { sort: FileType, name: string,
/**
 * In milliseconds since 1970.
 */
written: number, summary: Summary | null, };

export type SeatInfo = { nation: number, name: string, };

export type Section = { title: string, lines: Array<Line>, };

export type SettingInfo = { key: string, value: string, about: string, };

/**
 * What the page already has, and what it is looking at.
 */
export type StateQuery = { epoch: number, revision: number, note: number, focus: Focus | null, hover: number | null,
/**
 * Whether the previewed route starts at the end of the army's present one.
 */
isQueued: boolean, };

export type Summary = { nation: string | null, date: string,
/**
 * The map's width and height.
 */
size: [number, number],
/**
 * The map, row by row, as runs of a colour.
 */
runs: Array<[[number, number, number], number]>, };

export type Surface = "land" | "sea" | "impassable";

export type Tone = "plain" | "good" | "bad" | "faint";

export type Truth = { lands: Array<ProvinceState>, armies: Array<ArmyMarker>, };
