import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Reads lines of a URL, a space and any body, and prints each answer. The client is the default. */
public class Ask {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newHttpClient();
        for (var line : new String(System.in.readAllBytes()).split("\n")) {
            var parts = line.split(" ", 2);
            var request = HttpRequest.newBuilder(URI.create(parts[0]));
            if (!parts[1].isEmpty()) {
                request.header("Content-Type", "application/json");
                request.POST(HttpRequest.BodyPublishers.ofString(parts[1]));
            }
            System.out.println(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
