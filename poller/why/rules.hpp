#pragma once

#include "poller/why/finding.hpp"

/// The rules of `why`. No I/O and no clock. docs/why.md states them for users.
namespace hostwalk::why {

/// Findings of all kinds but the events. Those about memory have no subject yet.
std::vector<Finding> apply_rules(const Evidence& evidence);

/// What grew most from one poll to another, if that is enough to matter.
std::optional<Growth> find_growth(const Slice& earlier, const Slice& later, const LabelText& text_of);
void blame(Finding& finding, std::optional<Growth> growth);
/// The subject stays the victim, unless the growth has to do with the kill.
void blame_for_kill(Finding& kill, std::optional<Growth> growth);

/// A rise that lasts for hours and comes on most days is the working day of a service, and so its habit.
bool is_daily_cycle(const Finding& finding);

/// Puts the weightiest first. Of findings with one kind and subject, the weightiest stands for all.
void merge_alike(std::vector<Finding>& findings);
/// The same, but each cause goes before its effects.
void rank(std::vector<Finding>& findings);

}  // namespace hostwalk::why
