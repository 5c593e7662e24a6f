#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Masks what looks like a password, a token or a URL's credentials in a command line. It errs on the side of
/// masking too much, and cannot know a secret that looks like any other word.
namespace hostwalk {

/// Whether an option's name says that its value is a secret, as with `--password` or `-Dapi.token=...`.
bool announces_secret(std::string_view option);

/// Masks what a word shows by itself: `key=SECRET`, `https://user:SECRET@host`.
std::string mask_within_word(std::string_view word);

/// Also masks the words that follow an option such as `--password`. `was_split` says that the words were cut
/// at spaces, so that a secret may go on until the next option.
std::vector<std::string> mask_secrets(std::span<const std::string_view> arguments, bool was_split);

}  // namespace hostwalk
