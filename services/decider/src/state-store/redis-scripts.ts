/** The Lua scripts that make the Redis store's writes atomic. */

/** Every entity's key has a slash, so this field cannot collide with one. */
export const MARK_FIELD = "mark";

export const VERSION_BYTES = 6;

/** ARGV: the expected mark, the new mark, then fields and values. Lua unpacks only a few thousand values at a time. */
export const APPLY = `
if redis.call('HGET', KEYS[1], '${MARK_FIELD}') ~= ARGV[1] then return 0 end
for first = 3, #ARGV, 1000 do
  redis.call('HSET', KEYS[1], unpack(ARGV, first, math.min(first + 999, #ARGV)))
end
redis.call('HSET', KEYS[1], '${MARK_FIELD}', ARGV[2])
return 1`;

export const RESET = `
redis.call('UNLINK', KEYS[1])
return redis.call('HSET', KEYS[1], '${MARK_FIELD}', ARGV[1])`;

/** ARGV: fields, each with the version that its value must start with. */
export const DROP = `
for index = 1, #ARGV, 2 do
  local value = redis.call('HGET', KEYS[1], ARGV[index])
  if value and string.sub(value, 1, ${VERSION_BYTES}) == ARGV[index + 1] then
    redis.call('HDEL', KEYS[1], ARGV[index])
  end
end
return 0`;
