#pragma once

#include <rdma/rdma_netlink.h>

#include <cstdint>

namespace rdma::nldev {

// Newer than Debian 12's headers. They are enumerators there, so #ifdef cannot test for them.
inline constexpr unsigned kCommandFrmrPoolsGet = 29;
inline constexpr std::uint16_t kAttrDriverDetails = 97;
inline constexpr std::uint16_t kAttrSubtype = 98;
inline constexpr std::uint16_t kAttrDeviceType = 99;
inline constexpr std::uint16_t kAttrParentName = 100;
inline constexpr std::uint16_t kAttrFrmrPools = 105;
inline constexpr std::uint16_t kAttrFrmrPoolEntry = 106;
inline constexpr std::uint16_t kAttrFrmrPoolQueueHandles = 112;
inline constexpr std::uint16_t kAttrFrmrPoolInUse = 114;
inline constexpr std::uint16_t kAttrFrmrPoolPinnedHandles = 116;
inline constexpr std::uint16_t kAttrSummaryEntryMax = 118;

}  // namespace rdma::nldev
