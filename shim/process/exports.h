// Spells a wrapper's parameters from its row. Every argument of a wrapped function is passed as one machine word.
#pragma once

#define ROLLCALL_EXPORT extern "C" [[gnu::visibility("default")]]

// Given three roles, ROLLCALL_WORDS(T, ...) is `T a1, T a2, T a3`. With nothing for T, it passes them on.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ROLLCALL_WORDS(T, ...) ROLLCALL_PICK(__VA_ARGS__ __VA_OPT__(, ) 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(T)
#define ROLLCALL_PICK(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, count, ...) ROLLCALL_WORDS_##count
#define ROLLCALL_WORDS_0(T)
#define ROLLCALL_WORDS_1(T) T a1
#define ROLLCALL_WORDS_2(T) ROLLCALL_WORDS_1(T), T a2
#define ROLLCALL_WORDS_3(T) ROLLCALL_WORDS_2(T), T a3
#define ROLLCALL_WORDS_4(T) ROLLCALL_WORDS_3(T), T a4
#define ROLLCALL_WORDS_5(T) ROLLCALL_WORDS_4(T), T a5
#define ROLLCALL_WORDS_6(T) ROLLCALL_WORDS_5(T), T a6
#define ROLLCALL_WORDS_7(T) ROLLCALL_WORDS_6(T), T a7
#define ROLLCALL_WORDS_8(T) ROLLCALL_WORDS_7(T), T a8
#define ROLLCALL_WORDS_9(T) ROLLCALL_WORDS_8(T), T a9
#define ROLLCALL_WORDS_10(T) ROLLCALL_WORDS_9(T), T a10
#define ROLLCALL_WORDS_11(T) ROLLCALL_WORDS_10(T), T a11
#define ROLLCALL_WORDS_12(T) ROLLCALL_WORDS_11(T), T a12
#define ROLLCALL_WORDS_13(T) ROLLCALL_WORDS_12(T), T a13
// NOLINTEND(bugprone-macro-parentheses)
