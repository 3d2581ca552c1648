-- A wrk script that posts the lines of a file as request bodies, in round-robin order.
local requests, request_index = {}, 0

function init(args)
    wrk.headers["Content-Type"] = "application/json"
    for body in io.lines(args[1]) do
        requests[#requests + 1] = wrk.format("POST", nil, nil, body)
    end
end

function request()
    request_index = request_index % #requests + 1
    return requests[request_index]
end
