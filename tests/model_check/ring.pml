/* Copying a ring while its writer goes round (src/observers/timeline/ring.hpp).
 *
 * Each word holds its own position, plus one, so the reader can tell whether a word that it trusts
 * was replaced.
 *
 * -DNO_RECHECK trusts the whole copy. -DNO_FENCE lets a block's first store overtake its claim.
 */
#define BLOCK 2
#define SIZE 4
#define WORDS 11
#define BLOCK_END(position) (((position) + BLOCK - 1) / BLOCK * BLOCK)
#define OLDEST(position) (BLOCK_END(position) > SIZE -> BLOCK_END(position) - SIZE : 0)

byte words[SIZE];
byte claimed;
byte published;

active proctype writer() {
  byte position;
  do
  :: position == WORDS -> break
  :: position < WORDS ->
    if
    :: position % BLOCK == 0 -> claimed = position + BLOCK; words[position % SIZE] = position + 1
#ifdef NO_FENCE
    :: position % BLOCK == 0 -> words[position % SIZE] = position + 1; claimed = position + BLOCK
#endif
    :: else -> words[position % SIZE] = position + 1
    fi;
    position++;
    published = position
  od
}

active proctype reader() {
  byte copy[SIZE];
  byte last, position, seen_claim;
  last = published;
  position = OLDEST(last);
  do
  :: position < last -> copy[position % SIZE] = words[position % SIZE]; position++
  :: else -> break
  od;
#ifdef NO_RECHECK
  seen_claim = last;
#else
  seen_claim = claimed;
#endif
  position = OLDEST(seen_claim);
  do
  :: position < last -> assert(copy[position % SIZE] == position + 1); position++
  :: else -> break
  od
}
