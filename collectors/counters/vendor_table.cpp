// docs/vendors.md is generated from this table. A ? stands for a space in a name.
//
// Left out on purpose: duplicate requests, which are the peer's retransmissions; mlx5's optional
// traffic counters as a port's traffic, since they can be switched off; and drops of Ethernet
// frames that are not RDMA.

#include <array>

#include "collectors/counters/vendors.hpp"

namespace rdma {
namespace {

using enum Meaning;

constexpr auto kOfed = std::to_array<VendorCounters>({
    {transmit_bytes, "port_xmit_data_64"},
    {receive_bytes, "port_rcv_data_64"},
    {transmit_packets, "port_xmit_packets_64"},
    {receive_packets, "port_rcv_packets_64"},
});

constexpr auto kInfiniBand = std::to_array<VendorCounters>({
    {transmit_bytes, "port_xmit_data"},
    {receive_bytes, "port_rcv_data"},
    {transmit_packets, "port_xmit_packets"},
    {receive_packets, "port_rcv_packets"},
});

constexpr auto kMlx5 = std::to_array<VendorCounters>({
    {retransmission, "roce_adp_retrans vport_roce_adp_retrans"},
    {timeout,
     "local_ack_timeout_err req_transport_retries_exceeded roce_adp_retrans_to "
     "vport_local_ack_timeout_err vport_req_transport_retries_exceeded vport_roce_adp_retrans_to"},
    {sequence_error,
     "out_of_sequence packet_seq_err implied_nak_seq_err vport_out_of_sequence "
     "vport_packet_seq_err vport_implied_nak_seq_err"},
    {out_of_buffer,
     "out_of_buffer rnr_nak_retry_err req_rnr_retries_exceeded vport_out_of_buffer "
     "vport_rnr_nak_retry_err vport_req_rnr_retries_exceeded"},
    {receive_drop, "rx_icrc_encapsulated"},
    {congestion_notification,
     "np_cnp_sent rp_cnp_handled rp_cnp_ignored cc_rx_cnp_pkts cc_tx_cnp_pkts"},
    {ecn_mark, "np_ecn_marked_roce_packets cc_rx_ce_pkts"},
});

constexpr auto kMlx5Set = std::to_array<VendorCounters>({
    {transmit_bytes, "rdma_tx_bytes"},
    {receive_bytes, "rdma_rx_bytes"},
    {transmit_packets, "rdma_tx_packets"},
    {receive_packets, "rdma_rx_packets"},
});

constexpr auto kMlx4 = std::to_array<VendorCounters>({
    {timeout, "sq_num_to sq_num_tree"},
    {sequence_error, "rq_num_oos sq_num_oos"},
    {out_of_buffer, "rq_num_rnr sq_num_rnr sq_num_rree rq_num_udsdprd"},
});

constexpr auto kBnxtRe = std::to_array<VendorCounters>({
    {transmit_bytes, "tx_bytes"},
    {receive_bytes, "rx_bytes"},
    {transmit_packets, "tx_pkts"},
    {receive_packets, "rx_pkts"},
    {retransmission, "roce_adp_retrans"},
    {timeout, "to_retransmits local_ack_timeout_err max_retry_exceeded roce_adp_retrans_to"},
    {sequence_error,
     "seq_err_naks_rcvd packet_seq_err oos_drop_count out_of_sequence missing_resp "
     "implied_nak_seq_err"},
    {out_of_buffer, "rnr_naks_rcvd rnr_nak_retry_err rx_out_of_buffer out_of_buffer"},
    {receive_drop, "rx_roce_discards rx_roce_errors rx_icrc_encapsulated"},
    {congestion_notification,
     "tx_cnp_pkts rx_cnp_pkts np_cnp_pkts np_cnp_sent rp_cnp_handled rp_cnp_ignored"},
    {ecn_mark, "rx_ecn_marked_pkts np_ecn_marked_roce_packets"},
    {level, "active_* watermark_* db_fifo_register"},
});

constexpr auto kIrdma = std::to_array<VendorCounters>({
    {transmit_bytes, "ip4OutOctets ip6OutOctets"},
    {receive_bytes, "ip4InOctets ip6InOctets"},
    {transmit_packets, "ip4OutPkts ip6OutPkts"},
    {receive_packets, "ip4InPkts ip6InPkts"},
    {retransmission, "tcpRetransSegs RetransSegs"},
    {timeout, "RTO"},
    {sequence_error, "Nak?Sequence?Error Nak?Sequence?Error?Implied Rcvd?Out?of?order?packets"},
    {out_of_buffer, "RNR?sent RNR?received"},
    {receive_drop,
     "ip4InDiscards ip6InDiscards ip4InTruncatedPkts ip6InTruncatedPkts tcpInProtoErrors "
     "InProtoErrors CRC?errors"},
    {congestion_notification, "cnpSent cnpHandled cnpIgnored"},
    {ecn_mark, "RxECNMrkd"},
});

constexpr auto kEfa = std::to_array<VendorCounters>({
    {transmit_bytes, "tx_bytes"},
    {receive_bytes, "rx_bytes"},
    {transmit_packets, "tx_pkts"},
    {receive_packets, "rx_pkts"},
    {retransmission, "retrans_pkts"},
    {timeout, "retrans_timeout_events unresponsive_remote_events"},
    {receive_drop, "rx_drops"},
    {refused_creation,
     "alloc_pd_err create_qp_err create_cq_err reg_mr_err alloc_ucontext_err create_ah_err "
     "alloc_mr_err get_dma_mr_err"},
});

constexpr auto kErdma = std::to_array<VendorCounters>({
    {transmit_bytes, "tx_bytes_cnt"},
    {transmit_bytes, "hw_tx_bytes_cnt"},
    {receive_bytes, "rx_bytes_cnt"},
    {receive_bytes, "hw_rx_bytes_cnt"},
    {transmit_packets, "tx_packets_cnt"},
    {transmit_packets, "hw_tx_packets_cnt"},
    {receive_packets, "rx_packets_cnt"},
    {receive_packets, "hw_rx_packets_cnt"},
    {receive_drop,
     "rx_disable_drop_cnt rx_bps_limit_drop_cnt rx_pps_limit_drop_cnt hw_rx_disable_drop_cnt "
     "hw_rx_bps_limit_drop_cnt hw_rx_pps_limit_drop_cnt"},
    {refused_creation,
     "verbs_alloc_mr_failed_cnt verbs_alloc_pd_failed_cnt verbs_alloc_uctx_failed_cnt "
     "verbs_create_cq_failed_cnt verbs_create_qp_failed_cnt verbs_get_dma_mr_failed_cnt "
     "verbs_reg_usr_mr_failed_cnt"},
});

constexpr auto kMana = std::to_array<VendorCounters>({
    {transmit_bytes, "tx_bytes"},
    {receive_bytes, "rx_bytes"},
    {transmit_packets, "tx_packets"},
    {receive_packets, "rx_packets"},
    {timeout, "requester_timeout requester_retries_exceeded"},
    {sequence_error,
     "requester_oos_nak responder_oos requester_implicit_nak requester_readresp_psn_mismatch"},
    {out_of_buffer, "requester_rnr_nak responder_rnr_nak requester_rnr_nak_retries_exceeded"},
    {congestion_notification, "received_cnps sent_cnps received_cnp_count"},
    {ecn_mark, "received_ecns"},
    {level, "current_rate"},
});

constexpr auto kHns = std::to_array<VendorCounters>({
    {transmit_packets, "tx_pkt"},
    {receive_packets, "rx_pkt"},
    {receive_drop, "rx_err_pkt"},
    {congestion_notification, "tx_cnp_pkt rx_cnp_pkt"},
    {refused_creation,
     "qp_create_err cq_create_err srq_create_err xrcd_alloc_err mr_reg_err mr_rereg_err "
     "ah_create_err uctx_alloc_err"},
});

constexpr auto kIonic = std::to_array<VendorCounters>({
    {transmit_bytes, "tx_rdma_ucast_bytes tx_rdma_mcast_bytes"},
    {receive_bytes, "rx_rdma_ucast_bytes rx_rdma_mcast_bytes"},
    {transmit_packets, "tx_rdma_ucast_pkts tx_rdma_mcast_pkts"},
    {receive_packets, "rx_rdma_ucast_pkts rx_rdma_mcast_pkts"},
    {retransmission, "tx_rdma_retx_pkts tx_rdma_ccl_cts_retx_pkts"},
    {timeout, "tx_rdma_ack_timeout tx_rdma_ccl_cts_ack_timeout req_tx_retry_excd_err"},
    {sequence_error,
     "req_rx_pkt_seq_err req_rx_impl_nak_seq_err resp_rx_outouf_seq resp_tx_pkt_seq_err "
     "resp_rx_ccl_cts_outouf_seq"},
    {out_of_buffer, "resp_rx_outof_buf req_rx_rnr_retry_err resp_tx_rnr_retry_err"},
    {receive_drop, "rx_rdma_mtu_discard_pkts req_rx_inval_pkts"},
    {congestion_notification, "tx_rdma_cnp_pkts rx_rdma_cnp_pkts"},
    {ecn_mark, "rx_rdma_ecn_pkts"},
});

constexpr auto kHfi1 = std::to_array<VendorCounters>({
    {retransmission, "RcResend"},
    {timeout, "RcTimeOut"},
    {sequence_error, "RcSeqNak SeqNak RdmaSeq"},
    {out_of_buffer, "RnrNak"},
    {receive_drop, "PktDrop RcvOverflow,32"},
    {congestion_notification, "DcRcvBcn"},
    {ecn_mark, "DcRcvFcn"},
    {level, "DRIVER_CtxtsOpen"},
});

constexpr auto kCxgb4 = std::to_array<VendorCounters>({
    {retransmission, "ip4RetransSegs ip6RetransSegs"},
});

constexpr auto kRxe = std::to_array<VendorCounters>({
    {transmit_bytes, "sent_bytes"},
    {receive_bytes, "rcvd_bytes"},
    {transmit_packets, "sent_pkts"},
    {receive_packets, "rcvd_pkts"},
    {retransmission, "completer_retry_err"},
    {timeout, "retry_exceeded_err"},
    {sequence_error, "out_of_seq_request rcvd_seq_err"},
    {out_of_buffer, "rcvd_rnr_err send_rnr_err retry_rnr_exceeded_err"},
    {link_down, "link_downed"},
});

constexpr auto kMlx5eNetdev = std::to_array<VendorCounters>({
    {pause, "[rt]x_pause_ctrl_phy [rt]x_prio[0-7]_pause [rt]x_global_pause"},
    {link_error, "rx_crc_errors_phy rx_symbol_err_phy rx_pcs_symbol_err_phy"},
    {link_down, "link_down_events_phy"},
    {level, "outbound_pci_stalled_rd outbound_pci_stalled_wr"},
});

constexpr auto kMlx4EnNetdev = std::to_array<VendorCounters>({
    {pause, "[rt]x_pause [rt]x_pause_prio_[0-7]"},
    {link_error, "rx_crc_errors"},
});

constexpr auto kBnxtEnNetdev = std::to_array<VendorCounters>({
    {pause, "[rt]x_pause_frames [rt]x_pfc_frames [rt]x_pfc_ena_frames_pri[0-7]"},
    {link_error, "rx_fcs_err_frames rx_pcs_symbol_err rx_fec_uncorrectable_blocks"},
    {link_down, "link_down_events"},
});

constexpr auto kIceNetdev = std::to_array<VendorCounters>({
    {pause, "link_xoff_[rt]x.nic [rt]x_priority_[0-7]_xoff.nic"},
    {link_error, "rx_crc_errors.nic illegal_bytes.nic"},
    {level, "fdir_sb_status.nic [rt]x_lpi_status.nic"},
});

constexpr auto kI40eNetdev = std::to_array<VendorCounters>({
    {pause,
     "port.link_xoff_[rt]x port.rx_priority_[0-7]_xoff_rx port.tx_priority_[0-7]_xoff_tx "
     "port.[rt]x_priority_[0-7]_xoff"},
    {link_error, "port.rx_crc_errors port.illegal_bytes rx_crc_errors"},
    {level, "port.fdir_atr_status port.fdir_sb_status port.[rt]x_lpi_status"},
});

constexpr auto kIonicNetdev = std::to_array<VendorCounters>({
    {pause, "frames_[rt]x_pause frames_[rt]x_pripause"},
    {link_error, "frames_rx_bad_fcs"},
});

constexpr auto kHns3Netdev = std::to_array<VendorCounters>({
    {pause, "mac_[rt]x_mac_pause_num mac_[rt]x_pfc_pkt_num mac_[rt]x_pfc_pri[0-7]_pkt_num"},
    {link_error, "mac_rx_fcs_err_pkt_num"},
});

constexpr auto kCxgb4Netdev = std::to_array<VendorCounters>({
    {pause, "[rt]x_pause_frames [rt]x_ppp[0-7]_frames"},
    {link_error, "rx_fcs_errors rx_symbol_errors"},
});

constexpr auto kAnyNetdev = std::to_array<VendorCounters>({
    {level, "peer_ifindex *_available *_active"},
});

constexpr auto kVendors = std::to_array<Vendor>({
    {"Older OFED kernels", CounterGroup::standard, "`counters_ext/`, in 4-byte words", kOfed},
    {"InfiniBand", CounterGroup::standard,
     "`infiniband/core/sysfs.c`, in 4-byte words, for mlx4, mlx5, hfi1 and qib", kInfiniBand},
    {"mlx5", CounterGroup::hw, "`infiniband/hw/mlx5/counters.c`", kMlx5},
    {"mlx5", CounterGroup::set, "`infiniband/hw/mlx5/counters.c`", kMlx5Set},
    {"mlx4", CounterGroup::hw,
     "`infiniband/hw/mlx4/main.c`; the meanings are inferred from abbreviations", kMlx4},
    {"bnxt_re", CounterGroup::hw,
     "`infiniband/hw/bnxt_re/hw_counters.c`, and Broadcom's own driver", kBnxtRe},
    {"irdma", CounterGroup::hw, "`infiniband/hw/irdma/verbs.c`", kIrdma},
    {"efa", CounterGroup::hw, "`infiniband/hw/efa/efa_verbs.c`, in Amazon's own driver", kEfa},
    {"erdma", CounterGroup::hw, "`infiniband/hw/erdma/erdma_verbs.c`, and Alibaba's own driver",
     kErdma},
    {"mana", CounterGroup::hw, "`infiniband/hw/mana/counters.c`", kMana},
    {"hns", CounterGroup::hw,
     "`infiniband/hw/hns/hns_roce_main.c`, by way of patches and scripts that are unconfirmed",
     kHns},
    {"ionic", CounterGroup::hw,
     "RCCL's telemetry and AMD's exporters, since the firmware gives the names", kIonic},
    {"hfi1", CounterGroup::hw, "`infiniband/hw/hfi1/chip.c`", kHfi1},
    {"cxgb4", CounterGroup::hw, "`infiniband/hw/cxgb4/provider.c`", kCxgb4},
    {"rxe", CounterGroup::hw, "`infiniband/sw/rxe/rxe_hw_counters.c`", kRxe},
    {"mlx5e", CounterGroup::netdev, "`net/ethernet/mellanox/mlx5/core/en_stats.c`", kMlx5eNetdev},
    {"mlx4_en", CounterGroup::netdev, "`net/ethernet/mellanox/mlx4/en_ethtool.c`", kMlx4EnNetdev},
    {"bnxt_en", CounterGroup::netdev, "`net/ethernet/broadcom/bnxt/bnxt_ethtool.c`", kBnxtEnNetdev},
    {"ice", CounterGroup::netdev, "`net/ethernet/intel/ice/ice_ethtool.c`", kIceNetdev},
    {"i40e", CounterGroup::netdev, "`net/ethernet/intel/i40e/i40e_ethtool.c`", kI40eNetdev},
    {"ionic", CounterGroup::netdev, "`net/ethernet/pensando/ionic/ionic_stats.c`", kIonicNetdev},
    {"hns3", CounterGroup::netdev, "`net/ethernet/hisilicon/hns3/hns3pf/hclge_main.c`",
     kHns3Netdev},
    {"cxgb4", CounterGroup::netdev, "`net/ethernet/chelsio/cxgb4/cxgb4_ethtool.c`", kCxgb4Netdev},
    {"veth and others", CounterGroup::netdev, "the names alone", kAnyNetdev},
});

}  // namespace

std::span<const Vendor> all_vendors() { return kVendors; }

}  // namespace rdma
