// A leaky bucket. Each admitted request raises its level by one, and it drains at `requests` each `perMs`. Unlike a time
// of next arrival, a level keeps its meaning when the limit is edited.

export interface Rate {
  readonly requests: number;
  readonly perMs: number;
  readonly burst: number;
}

export function drained(level: number, elapsedMs: number, { requests, perMs, burst }: Rate): number {
  // The level is above the burst if that was lowered. Another thread may have read the clock later, and written first.
  return Math.max(0, Math.min(level, burst) - (Math.max(0, elapsedMs) * requests) / perMs);
}

/** The time until there is room for a request. 0: there is room now. */
export function waitMs(level: number, { requests, perMs, burst }: Rate): number {
  return level > burst - 1 ? ((level - (burst - 1)) * perMs) / requests : 0;
}

/**
 * The same in Valkey, by its clock. It takes a key, a rate and a cost of 1 or 0, adds the cost if there is room, and returns
 * the level before that. The key expires when its bucket is empty. Replicas of two releases share keys during an upgrade.
 */
export const COUNT_SCRIPT = `
local requests, per, burst = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local level = 0
local stored = redis.call('GET', KEYS[1])
if stored then
  local before, at = string.match(stored, '(%S+) (%S+)')
  level = math.max(0, math.min(tonumber(before), burst) - math.max(0, now - tonumber(at)) / 1000 * requests / per)
end
if ARGV[4] == '1' and level <= burst - 1 then
  local life = math.min(math.ceil((level + 1) * per / requests) + 1, 2 ^ 50)
  redis.call('SET', KEYS[1], string.format('%.17g %.0f', level + 1, now), 'PX', string.format('%.0f', life))
end
return string.format('%.17g', level)
`;
