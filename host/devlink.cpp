#include "host/devlink.hpp"

#include <libmnl/libmnl.h>
#include <linux/devlink.h>
#include <linux/genetlink.h>

#include <array>
#include <cerrno>

#include "host/host.hpp"

namespace rdma {
namespace {

using AttributeVisitor = std::function<void(const nlattr*)>;

int visit_attribute(const nlattr* attribute, void* visit) {
  (*static_cast<AttributeVisitor*>(visit))(attribute);
  return MNL_CB_OK;
}

// One request with text attributes, and its one reply. False if the kernel refuses it.
bool ask_generic(mnl_socket* socket, std::uint16_t family, std::uint8_t command,
                 std::initializer_list<std::pair<std::uint16_t, std::string>> texts,
                 AttributeVisitor visit) {
  alignas(nlmsghdr) std::array<char, 8192> buffer;
  nlmsghdr* const request = mnl_nlmsg_put_header(buffer.data());
  request->nlmsg_type = family;
  request->nlmsg_flags = NLM_F_REQUEST;
  *static_cast<genlmsghdr*>(mnl_nlmsg_put_extra_header(request, sizeof(genlmsghdr))) = {command, 1};
  for (const auto& [type, text] : texts) {
    if (!mnl_attr_put_strz_check(request, buffer.size(), type, text.c_str())) return false;
  }
  if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0) return false;
  const ssize_t size = mnl_socket_recvfrom(socket, buffer.data(), buffer.size());
  const auto read_reply = [](const nlmsghdr* reply, void* data) {
    return mnl_attr_parse(reply, sizeof(genlmsghdr), visit_attribute, data);
  };
  return size > 0 &&
         mnl_cb_run(buffer.data(), static_cast<std::size_t>(size), 0, 0, read_reply, &visit) >= 0;
}

bool is_attribute(const nlattr* attribute, std::uint16_t type, mnl_attr_data_type shape) {
  return mnl_attr_get_type(attribute) == type && mnl_attr_validate(attribute, shape) == 0;
}

}  // namespace

Result<std::string> query_firmware_health(std::string_view pci_address) {
  // Each reply is queued before send() returns.
  mnl_socket* const opened = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (opened == nullptr) return fail_with_errno(errno, "NETLINK_GENERIC socket");
  const std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket(opened, mnl_socket_close);
  std::uint16_t family = 0;
  ask_generic(opened, GENL_ID_CTRL, CTRL_CMD_GETFAMILY,
              {{CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME}}, [&](const nlattr* one) {
                if (is_attribute(one, CTRL_ATTR_FAMILY_ID, MNL_TYPE_U16))
                  family = mnl_attr_get_u16(one);
              });
  if (family == 0) return fail(Reason::unsupported, "the kernel has no devlink");
  std::string values;
  for (const std::string name : {"fw", "fw_fatal"}) {
    AttributeVisitor read_member = [&](const nlattr* one) {
      if (is_attribute(one, DEVLINK_ATTR_HEALTH_REPORTER_STATE, MNL_TYPE_U8))
        append_named_value(values, name + " state", mnl_attr_get_u8(one));
      if (is_attribute(one, DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, MNL_TYPE_U64))
        append_named_value(values, name + " errors", mnl_attr_get_u64(one));
    };
    ask_generic(opened, family, DEVLINK_CMD_HEALTH_REPORTER_GET,
                {{DEVLINK_ATTR_BUS_NAME, "pci"},
                 {DEVLINK_ATTR_DEV_NAME, std::string(pci_address)},
                 {DEVLINK_ATTR_HEALTH_REPORTER_NAME, name}},
                [&](const nlattr* one) {
                  if (is_attribute(one, DEVLINK_ATTR_HEALTH_REPORTER, MNL_TYPE_NESTED))
                    mnl_attr_parse_nested(one, visit_attribute, &read_member);
                });
  }
  return values;
}

}  // namespace rdma
