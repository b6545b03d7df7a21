// The counters of which one step means that a QP or the adapter has failed.

#include "base/strings.hpp"
#include "collectors/counters/vendors.hpp"

namespace rdma {

std::span<const FatalCounters> all_fatal_counters() {
  static constexpr auto kTable = std::to_array<FatalCounters>({
      {"mlx5", Fatality::retries_exceeded,
       "req_transport_retries_exceeded req_rnr_retries_exceeded"},
      {"mlx5", Fatality::completion_error,
       "req_remote_access_errors req_remote_invalid_request resp_local_length_error "
       "resp_remote_access_errors"},
      {"mlx5", Fatality::any_completion_error, "req_cqe_error resp_cqe_error"},
      {"mlx5", Fatality::flush, "req_cqe_flush_error resp_cqe_flush_error"},
      {"mlx4", Fatality::retries_exceeded, "sq_num_tree sq_num_rree"},
      {"mlx4", Fatality::completion_error,
       "sq_num_lle rq_num_lle sq_num_lqpoe rq_num_lqpoe sq_num_lpe rq_num_lpe sq_num_bre "
       "sq_num_rire rq_num_rire sq_num_rae rq_num_rae sq_num_roe"},
      {"bnxt_re", Fatality::retries_exceeded, "max_retry_exceeded"},
      {"bnxt_re", Fatality::completion_error,
       "unrecoverable_err bad_resp_err local_qp_op_err local_protection_err mem_mgmt_op_err "
       "remote_invalid_req_err remote_access_err remote_op_err res_rx_invalid_rkey res_rx_no_perm "
       "res_length_mismatch"},
      {"efa", Fatality::unanswered_command, "no_completion_cmds"},
      {"mana", Fatality::retries_exceeded,
       "requester_retries_exceeded requester_rnr_nak_retries_exceeded"},
      {"mana", Fatality::completion_error,
       "nak_inv_req nak_access_error nak_opp_error nak_inv_read responder_local_len_error "
       "requestor_local_prot_error responder_rem_access_error responder_local_qp_error "
       "responder_malformed_wqe"},
      {"ionic", Fatality::retries_exceeded, "req_tx_retry_excd_err"},
      {"ionic", Fatality::completion_error,
       "req_rx_rmt_acc_err req_rx_rmt_req_err req_rx_oper_err"},
      {"ionic", Fatality::any_completion_error, "req_rx_cqe_err resp_rx_cqe_err"},
      {"ionic", Fatality::flush, "req_rx_cqe_flush resp_rx_cqe_flush"},
      {"rxe", Fatality::retries_exceeded, "retry_exceeded_err retry_rnr_exceeded_err"},
  });
  return kTable;
}

std::optional<Fatality> fatality_of(const Counter& counter) {
  static const auto by_name = [] {
    std::map<std::string_view, Fatality> all;
    for (const FatalCounters& row : all_fatal_counters()) {
      for (const std::string_view name : split(row.names, ' ')) all.emplace(name, row.fatality);
    }
    return all;
  }();
  if (counter.source != Counter::Source::driver || counter.type != Counter::Type::total) return {};
  const auto found = by_name.find(counter.name);
  return found != by_name.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace rdma
