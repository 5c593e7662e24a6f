#pragma once

#include "mibs/oid.hpp"

/// The objects of HOSTWALK-MIB.txt that the poller and the agent share. A test holds the two together.
namespace hostwalk::mib {

/// In Net-SNMP's arc for local trials, until the project has an enterprise number.
inline const Oid hostwalkMIB{1, 3, 6, 1, 4, 1, 8072, 9999, 9999, 25};

inline const Oid hwAgent = child(hostwalkMIB, {1});
inline const Oid hwAgentVersion = child(hwAgent, {1});

inline const Oid hwSnapshot = child(hostwalkMIB, {2});
inline const Oid hwSnapshotTime = child(hwSnapshot, {1});
inline const Oid hwDiscontinuity = child(hwSnapshot, {2});
inline const Oid hwHostBusyTime = child(hwSnapshot, {3});
inline const Oid hwCpuCount = child(hwSnapshot, {4});
inline const Oid hwVisibility = child(hwSnapshot, {5});
enum class Visibility { complete = 1, restricted = 2 };
inline const Oid hwExitAccounting = child(hwSnapshot, {6});
enum class ExitAccounting { taskstats = 1, parents = 2 };
inline const Oid hwMemoryMeasure = child(hwSnapshot, {7});
enum class MemoryMeasure { rss = 1, pss = 2 };
inline const Oid hwNames = child(hwSnapshot, {8});

inline const Oid hwUsers = child(hwSnapshot, {9});
inline const Oid hwServices = child(hwSnapshot, {10});
inline const Oid hwCommands = child(hwSnapshot, {11});
inline const Oid hwExecEvents = child(hwSnapshot, {12});
enum class ExecEvents { received = 1, unavailable = 2 };

// These four tables have the same columns of figures. Most of those are in kProcessMetrics.
inline const Oid hwNameEntry = child(hostwalkMIB, {3, 1});
inline const Oid hwUserEntry = child(hostwalkMIB, {11, 1});
inline const Oid hwServiceEntry = child(hostwalkMIB, {12, 1});
inline const Oid hwCommandEntry = child(hostwalkMIB, {13, 1});
inline constexpr SubId kTextColumn = 2, kPssColumn = 8;
inline const Oid hwNamePss = child(hwNameEntry, {kPssColumn});
inline constexpr SubId hwCommandName = 17, hwCommandUser = 18, hwCommandService = 19, hwCommandParents = 20,
                       hwCommandLine = 21;

inline const Oid hwVictimEntry = child(hostwalkMIB, {14, 1});
inline constexpr SubId hwVictimPid = 2, hwVictimCommand = 3, hwVictimUser = 4, hwVictimService = 5,
                       hwVictimRss = 6;

/// A name is part of an OID, which has at most 128 parts.
inline constexpr std::size_t kLongestName = 100;

inline const Oid hwProcessEntry = child(hostwalkMIB, {4, 1});

/// Costly to read, so it stands where the poller's walks do not run into it.
inline const Oid hwSlab = child(hostwalkMIB, {5});

/// The sub-identifiers under these two are in kHostMetrics.
inline const Oid hwMemory = child(hostwalkMIB, {6});
inline const Oid hwActivity = child(hostwalkMIB, {7});

inline const Oid hwPoolEntry = child(hostwalkMIB, {8, 1});
inline const Oid hwPoolSize = child(hwPoolEntry, {3});

inline const Oid hwNodeEntry = child(hostwalkMIB, {9, 1});
inline const Oid hwNodeTotal = child(hwNodeEntry, {2});
inline const Oid hwNodeFree = child(hwNodeEntry, {3});

inline const Oid hwLoad = child(hostwalkMIB, {15});
inline const Oid hwLoadAverage = child(hwLoad, {1});
inline const Oid hwCpuUser = child(hwLoad, {2});
inline const Oid hwCpuSystem = child(hwLoad, {3});
inline const Oid hwCpuIdle = child(hwLoad, {4});
inline const Oid hwCpuIoWait = child(hwLoad, {5});
inline const Oid hwCpuSteal = child(hwLoad, {6});
inline const Oid hwPressureCpu = child(hwLoad, {7});
inline const Oid hwPressureIo = child(hwLoad, {8});

inline const Oid hwFileSystemEntry = child(hostwalkMIB, {16, 1});
inline constexpr SubId hwFileSystemMount = 2, hwFileSystemSize = 3, hwFileSystemUsed = 4,
                       hwFileSystemAvailable = 5, hwFileSystemInodes = 6, hwFileSystemInodesUsed = 7,
                       hwFileSystemUsedPercent = 8;

// The poller's notifications.
inline const Oid hwAlertFired = child(hostwalkMIB, {0, 1});
inline const Oid hwAlertCleared = child(hostwalkMIB, {0, 2});
inline const Oid hwAlertHost = child(hostwalkMIB, {10, 1});
inline const Oid hwAlertName = child(hostwalkMIB, {10, 2});
inline const Oid hwAlertText = child(hostwalkMIB, {10, 3});

}  // namespace hostwalk::mib
