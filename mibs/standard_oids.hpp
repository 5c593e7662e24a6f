#pragma once

#include "mibs/oid.hpp"

/// The objects that we use from SNMPv2-MIB, HOST-RESOURCES-MIB (RFC 2790), UCD-SNMP-MIB and
/// NET-SNMP-EXTEND-MIB, under their own names, without an instance.
namespace hostwalk::mib {

inline const Oid system{1, 3, 6, 1, 2, 1, 1};
inline const Oid sysDescr = child(system, {1});
inline const Oid sysObjectID = child(system, {2});
inline const Oid sysUpTime = child(system, {3});

inline const Oid sysName = child(system, {5});
inline const Oid sysORID = child(system, {9, 1, 2});

inline const Oid host{1, 3, 6, 1, 2, 1, 25};
inline const Oid hrSystem = child(host, {1});
inline const Oid hrSystemUptime = child(hrSystem, {1});

inline const Oid hrStorageTypes = child(host, {2, 1});
enum class StorageType {
  other = 1,
  ram = 2,
  virtual_memory = 3,
  fixed_disk = 4,
  flash_memory = 9,
  network_disk = 10
};
inline const Oid hrMemorySize = child(host, {2, 2});
inline const Oid hrStorageEntry = child(host, {2, 3, 1});
inline const Oid hrStorageType = child(hrStorageEntry, {2});
inline const Oid hrStorageDescr = child(hrStorageEntry, {3});
inline const Oid hrStorageAllocationUnits = child(hrStorageEntry, {4});
inline const Oid hrStorageSize = child(hrStorageEntry, {5});
inline const Oid hrStorageUsed = child(hrStorageEntry, {6});

inline const Oid hrProcessorFrwID = child(host, {3, 3, 1, 1});
inline const Oid hrProcessorLoad = child(host, {3, 3, 1, 2});

inline const Oid hrSWRunTable = child(host, {4, 2});
inline const Oid hrSWRunName = child(hrSWRunTable, {1, 2});
inline const Oid hrSWRunPath = child(hrSWRunTable, {1, 4});
inline const Oid hrSWRunParameters = child(hrSWRunTable, {1, 5});
inline const Oid hrSWRunType = child(hrSWRunTable, {1, 6});
enum class RunType { operating_system = 2, application = 4 };
inline const Oid hrSWRunStatus = child(hrSWRunTable, {1, 7});
enum class RunStatus { running = 1, runnable = 2, not_runnable = 3, invalid = 4 };
/// The size of hrSWRunPath and hrSWRunParameters.
inline constexpr std::size_t kLongestRunText = 128;

inline const Oid hrSWRunPerfTable = child(host, {5, 1});
inline const Oid hrSWRunPerfCPU = child(hrSWRunPerfTable, {1, 1});
inline const Oid hrSWRunPerfMem = child(hrSWRunPerfTable, {1, 2});

inline const Oid snmpTrapOID{1, 3, 6, 1, 6, 3, 1, 1, 4, 1};

inline const Oid prEntry{1, 3, 6, 1, 4, 1, 2021, 2, 1};
inline const Oid prNames = child(prEntry, {2});
inline constexpr SubId prMin = 3, prMax = 4, prCount = 5, prErrorFlag = 100;

// IP-MIB's tables of a host's own addresses: the old one for IPv4, and the one for both versions.
inline const Oid ipAdEntIfIndex{1, 3, 6, 1, 2, 1, 4, 20, 1, 2};
inline const Oid ipAddressIfIndex{1, 3, 6, 1, 2, 1, 4, 34, 1, 3};

/// The load average times 100. Row 1 is that over one minute.
inline const Oid laLoadInt{1, 3, 6, 1, 4, 1, 2021, 10, 1, 5};

inline const Oid ucdMemory{1, 3, 6, 1, 4, 1, 2021, 4};
/// A UCD memory figure in KiB, as an Integer32 and, since Net-SNMP 5.8, as a Counter64.
struct UcdFigure {
  SubId narrow;
  SubId wide;
};
inline constexpr UcdFigure memTotalSwap{3, 18}, memAvailSwap{4, 19}, memTotalReal{5, 20}, memAvailReal{6, 21},
    memTotalFree{11, 22}, memMinimumSwap{12, 23}, memShared{13, 24}, memBuffer{14, 25}, memCached{15, 26};
inline const Oid memSysAvail = child(ucdMemory, {27});

inline const Oid systemStats{1, 3, 6, 1, 4, 1, 2021, 11};
inline constexpr SubId ssCpuRawUser = 50, ssCpuRawNice = 51, ssCpuRawSystem = 52, ssCpuRawIdle = 53,
                       ssCpuRawWait = 54, ssCpuRawInterrupt = 56, ssCpuRawSoftIRQ = 61, ssCpuRawSteal = 64;

inline const Oid versionTag{1, 3, 6, 1, 4, 1, 2021, 100, 2};

inline const Oid nsExtendObjects{1, 3, 6, 1, 4, 1, 8072, 1, 3, 2};
inline const Oid nsExtendOutNumLines = child(nsExtendObjects, {3, 1, 3});
inline const Oid nsExtendOutLine = child(nsExtendObjects, {4, 1, 2});

/// What an agent serves for an Integer32 figure that does not fit.
inline constexpr std::int64_t kSaturated = 2'147'483'647;

}  // namespace hostwalk::mib
