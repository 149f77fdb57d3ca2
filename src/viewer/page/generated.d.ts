// Generated from the Rust types in src/viewer by `FOGLINE_UPDATE_TYPES=1 cargo test --lib typescript`.

export type Action = { "order": Order } | { "sit": { nation: number, password: string, } } | { "ready": boolean } | { "start": null } | { "takeOver": null } | { "pause": boolean } | { "speed": number } | { "say": string } | { "admit": number } | { "turnAway": number } | { "save": string } | { "seek": number } | { "watch": number | null };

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
warning: string | null, };

export type FileType = "save" | "replay";

/**
 * What a panel is about.
 */
export type Focus = { "province": number } | { "nation": number } | { "army": number } | { "decisions": null };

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
isWaiting: boolean, };

export type Notification = { serial: number,
/**
 * Who said it, for chat; `None` for any other notification.
 */
speaker: string | null, text: string, tone: Tone, };

/**
 * Something to open in place of the present match. A file is named as in the list of saved matches.
 */
export type OpenRequest = { "host": { save: string | null, isPublic: boolean, } } | { "join": { address: string, name: string, password: string, } } | { "replay": string };

export type Order = { "recruit": { province: number, regiments: number, } } | { "disband": number } | { "move": { army: number, to: number, isQueued: boolean, } } | { "halt": number } | { "develop": { province: number, aspect: number, } } | { "colonise": number } | { "rename": { province: number, name: string, } } | { "switch": { effect: string, entity: number, isOn: boolean, } } | { "declareWar": number } | { "propose": [number, string] } | { "accept": [number, string] } | { "breakAlliance": number } | { "sendEnvoy": number } | { "spy": number } | "stabilise" | { "decide": string } | { "answer": { number: number, option: number | null, } };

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
aliases: Array<[number, number]>, gauges: Array<Line>, outline: Panel | null, event: Panel | null, panel: Panel | null, hover: Panel | null, route: RoutePreview | null, stage: Phase, canCommand: boolean, canSave: boolean,
/**
 * Whether this process hosts the match, and so sets the speed.
 */
isHost: boolean, tick: number,
/**
 * Zero while the clock is stopped.
 */
ticksPerSecond: number, daysPerSecond: number, isPaused: boolean,
/**
 * A banner, such as "Reconnecting".
 */
notice: string | null,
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

export type Phase = "menu" | "lobby" | "playing" | "replay";

export type ProvinceState = { province: number, owner: number | null, controller: number | null, development: number, isCapital: boolean, isSeen: boolean,
/**
 * The tick at which the province was last seen, if it is remembered and out of sight.
 */
remembered: number | null, };

export type RoutePreview = {
/**
 * The route, from the province where it would start. It has no provinces if there is no way.
 */
provinces: Array<number>, text: string, };

export type SavedFile = { sort: FileType, name: string,
/**
 * In milliseconds since 1970.
 */
written: number, };

export type Section = { title: string, lines: Array<Line>, };

/**
 * What the page already has, and what it is looking at.
 */
export type StateQuery = { epoch: number, revision: number, note: number, focus: Focus | null, hover: number | null,
/**
 * Whether the previewed route starts at the end of the army's present one.
 */
isQueued: boolean, };

export type Surface = "land" | "sea" | "impassable";

export type Tone = "plain" | "good" | "bad" | "faint";
